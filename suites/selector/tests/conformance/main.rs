//! The conformance suite of the selector subsystem. No test needs a GPU: `stand_in` supplies the devices.

mod devices;
mod discovery;
mod expressions;
mod faulty;
mod host;
mod parsing;
mod scoring;
mod stand_in;
