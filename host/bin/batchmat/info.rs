//! `batchmat info`: what this build and this machine offer.

use crate::Outcome;
use crate::console::{describe_cpu, print};
use anyhow::Result;
use batchmat::{Backend, DeviceInfo, Engine};
use indicatif::HumanBytes;

pub fn run() -> Result<Outcome> {
    print(format!("batchmat {}", env!("CARGO_PKG_VERSION")))?;
    print(format!("cpu:   {}", describe_cpu(&Engine::new(Backend::Cpu)?)))?;
    // If there are none, opening the back end says why.
    for device in batchmat::devices().unwrap_or_default() {
        let DeviceInfo { ordinal, name, capability: (major, minor), .. } = device;
        let memory = HumanBytes(device.memory_bytes as u64);
        let details = format!("{name}, {memory}, compute capability {major}.{minor}");
        print(format!("cuda:  device {ordinal}: {details}"))?;
    }
    if let Err(error) = Engine::new(Backend::Cuda) {
        print(format!("cuda:  {error}"))?;
    }
    print(format!("auto:  {}", Engine::default().backend()))?;
    Ok(Outcome::AllOk)
}
