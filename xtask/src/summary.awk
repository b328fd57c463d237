# Turns the benchmark's CSV into tables, with a row for each operation and type and a column for each size.
BEGIN { FS = "," }

$1 == "peer" {
    for (i = 1; i <= NF; i++) column[$i] = i
    columns = NF
    next
}

# A run that is cut short can leave half a line.
NF != columns { next }

{
    amount = $column["working_set"]
    row = $column["operation"] " " $column["dtype"]
    key = amount SUBSEP row SUBSEP $column["n"]
    ns = $column["ns_per_matrix"] + 0
}

$1 ~ /^cublas-/ && (!(key in cublas) || ns < cublas[key]) { cublas[key] = ns }

$1 == "batchmat" {
    enlist("amounts", amount)
    enlist("rows" amount, row)
    enlist("sizes" amount, $column["n"])
    ours[key] = ns
    if ($column["clock"] == "events") {
        title[amount] = "percent of a copy's speed"
        figure[key] = $column["fraction_of_copy"] * 100
    } else if ($column["clock"] == "host") {
        title[amount] = "microseconds per call"
        figure[key] = $column["ns_per_call"] / 1000
    } else {
        title[amount] = "the simulator's PTX warp instructions per matrix"
        figure[key] = $column["warp_instructions_per_matrix"] + 0
    }
}

END {
    for (key in cublas) if (key in ours) gain[key] = cublas[key] / ours[key]
    for (a = 1; a <= total["amounts"]; a++) {
        amount = item["amounts", a]
        table(amount, title[amount], figure)
        table(amount, "times as fast as cuBLAS's fastest route", gain)
    }
}

function enlist(list, value) {
    if (!seen[list, value]++) item[list, ++total[list]] = value
}

# Prints nothing if there is no value.
function table(amount, heading, values,    text, found, r, s, key) {
    text = sprintf("\n%s: %s\n%-20s", amount, heading, "n")
    for (s = 1; s <= total["sizes" amount]; s++) text = text sprintf(" %5s", item["sizes" amount, s])
    for (r = 1; r <= total["rows" amount]; r++) {
        text = text sprintf("\n%-20s", item["rows" amount, r])
        for (s = 1; s <= total["sizes" amount]; s++) {
            key = amount SUBSEP item["rows" amount, r] SUBSEP item["sizes" amount, s]
            found += key in values
            text = text sprintf(" %5s", key in values ? rounded(values[key]) : "-")
        }
    }
    if (found) print text
}

function rounded(value) {
    return sprintf(value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%.0f", value)
}
