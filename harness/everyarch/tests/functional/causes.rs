//! The cause that is named for each kind of portability fault.
