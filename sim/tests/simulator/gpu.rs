//! A thin layer over the driver calls.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null;

use batchmat_sim::driver::*;
use batchmat_sim::tally::{batchmat_sim_count, batchmat_sim_last_fault};

/// Makes a driver call and gives its code.
macro_rules! code {
    ($call:expr) => {
        // SAFETY: the tests pass host pointers that are valid for as long as they are used.
        unsafe { $call }
    };
}

/// Makes a driver call that must succeed.
macro_rules! ok {
    ($call:expr) => {{
        let code = $crate::gpu::code!($call);
        assert_eq!(code, 0, "{}", $crate::gpu::last_fault());
    }};
}

pub(crate) use {code, ok};

/// The result of a call that must succeed.
pub fn get<T: Default>(call: impl FnOnce(Out<T>) -> u32) -> T {
    let mut value = T::default();
    assert_eq!(call((&mut value).into()), 0, "{}", last_fault());
    value
}

pub fn last_fault() -> String {
    let mut buffer = [0; 1024];
    let length = code!(batchmat_sim_last_fault(buffer.as_mut_ptr(), buffer.len()));
    String::from_utf8_lossy(&buffer[..length]).into_owned()
}

pub fn count(name: &CStr) -> u64 {
    code!(batchmat_sim_count(name.as_ptr()))
}

/// Gives this thread a context of its own.
pub fn start() {
    ok!(cuInit(0));
    get(|context| code!(cuCtxCreate_v2(context, 0, 0)));
}

/// Makes `call` on a new thread, in this one's context.
pub fn on_another_thread<T: Send>(call: impl FnOnce() -> T + Send) -> T {
    let context = get(|context| code!(cuCtxGetCurrent(context)));
    let in_context = move || {
        ok!(cuCtxPushCurrent_v2(context));
        call()
    };
    std::thread::scope(|scope| scope.spawn(in_context).join().unwrap())
}

pub fn allocate(size: usize) -> u64 {
    get(|address| code!(cuMemAlloc_v2(address, size)))
}

pub fn upload(words: &[u32]) -> u64 {
    let address = allocate(size_of_val(words));
    ok!(cuMemcpyHtoD_v2(address, words.as_ptr().cast(), size_of_val(words)));
    address
}

pub fn download(address: u64, count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    ok!(cuMemcpyDtoH_v2(words.as_mut_ptr().cast(), address, 4 * count));
    words
}

pub fn stream(flags: u32) -> Handle {
    get(|stream| code!(cuStreamCreate(stream, flags)))
}

pub const NON_BLOCKING: u32 = 1;

pub fn event() -> Handle {
    get(|event| code!(cuEventCreate(event, 0)))
}

/// A word of device memory that surely holds 1.
pub fn one() -> u64 {
    let address = upload(&[1]);
    ok!(cuCtxSynchronize());
    address
}

pub fn read_on(stream: Handle, address: u64) -> u32 {
    let mut word = 0_u32;
    ok!(cuMemcpyDtoHAsync_v2((&raw mut word).cast(), address, 4, stream));
    ok!(cuStreamSynchronize(stream));
    word
}

/// The line of [`source`] on which a body starts.
pub const FIRST_LINE: usize = 15;

/// A module with the kernel `test`. `items` must fit on one line.
///
/// The body finds its thread in `%t`, the buffer in `%base`, its own word of the buffer at `%own`,
/// and its own word of the shared `tile` at `%slot`. `%r0` is stored in its own word at `STORE`.
pub fn source(items: &str, body: &str) -> CString {
    let body = body.replace("STORE", "st.global.b32 [%own], %r0");
    let text = format!(
        ".version 6.3\n.target sm_75\n.address_size 64\n{items}
        .visible .entry test(.param .u64 buffer) {{
        .reg .b32 %t, %r<9>; .reg .b16 %h<4>;
        .reg .b64 %base, %own, %slot, %d<9>;
        .reg .pred %p<4>;
        .shared .align 16 .b8 tile[4096];
        mov.u32 %t, %tid.x;
        ld.param.u64 %base, [buffer];
        mad.wide.u32 %own, %t, 4, %base;
        mov.u64 %slot, tile;
        mad.wide.u32 %slot, %t, 4, %slot;
        {body}
        ret; }}"
    );
    CString::new(text).unwrap()
}

/// The module and its kernel.
pub fn load(items: &str, body: &str) -> (Handle, Handle) {
    let source = source(items, body);
    let module = get(|module| code!(cuModuleLoadData(module, source.as_ptr())));
    (module, get(|function| code!(cuModuleGetFunction(function, module, c"test".as_ptr()))))
}

pub fn launch(
    function: Handle,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
    stream: Handle,
    buffer: u64,
) -> u32 {
    let arguments = [(&raw const buffer).cast::<c_void>()];
    let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
    code!(cuLaunchKernel(
        function,
        gx,
        gy,
        gz,
        bx,
        by,
        bz,
        shared,
        stream,
        arguments.as_ptr(),
        null()
    ))
}

/// Runs a body on a buffer of 1024 zeros, and gives the first word of each thread or the code.
pub fn try_run(items: &str, body: &str, blocks: u32, threads: u32) -> Result<Vec<u32>, u32> {
    start();
    let buffer = upload(&[0; 1024]);
    assert_eq!(launch(load(items, body).1, [blocks, 1, 1], [threads, 1, 1], 0, 0, buffer), 0);
    match code!(cuCtxSynchronize()) {
        0 => Ok(download(buffer, threads as usize)),
        code => Err(code),
    }
}

/// Checks that each thread of one block stores what `expected` says.
#[track_caller]
pub fn check(body: &str, threads: u32, expected: impl Fn(u32) -> u32) {
    let expected = (0..threads).map(expected).collect();
    assert_eq!(try_run("", body, 1, threads), Ok(expected), "{body}\n{}", last_fault());
}
