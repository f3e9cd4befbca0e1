//! Writes files that the user names. The path `-` is standard output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use crate::staged::{self, Staged};

/// Where the bytes for an output path go.
pub enum Destination {
    /// An inherited descriptor, such as `-` or `/dev/stdout`. A write keeps its offset and its append mode.
    Descriptor(RawFd),
    /// A device, a pipe or another process's descriptor, which must stay what it is.
    Stream(PathBuf),
    /// A regular file, or none yet, to be replaced atomically. The path is absolute and not a symbolic link.
    File(PathBuf),
}

impl Destination {
    pub fn from_path(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Descriptor(libc::STDOUT_FILENO));
        }
        let path = staged::follow_links(path)?;
        Ok(match (staged::parse_descriptor_path(&path), fs::metadata(&path)) {
            (Some((process, number)), _) if process == fs::canonicalize("/proc/self")? => {
                Self::Descriptor(number)
            }
            (_, Ok(metadata)) if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            (None, Ok(metadata)) if !metadata.is_file() => Self::Stream(path),
            (None, _) => Self::File(path),
            (Some(_), _) => Self::Stream(path),
        })
    }

    /// Fails if a later write is certain to. It changes no file.
    pub fn check_writable(&self) -> io::Result<()> {
        match self {
            &Self::Descriptor(number) => {
                match rustix::fs::fcntl_getfl(duplicate_descriptor(number)?)? & OFlags::RWMODE {
                    OFlags::RDONLY => Err(io::Error::other("the descriptor is open only for reading")),
                    _ => Ok(()),
                }
            }
            Self::Stream(_) => Ok(()),
            Self::File(path) => Staged::new(path, &[]).map(drop),
        }
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        match self {
            &Self::Descriptor(number) => match duplicate_descriptor(number)?.write_all(bytes) {
                // The reader, such as `head`, needs no more.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && number == libc::STDOUT_FILENO => {
                    Ok(())
                }
                result => result,
            },
            Self::Stream(path) => File::options().append(true).open(path)?.write_all(bytes),
            Self::File(path) => Staged::new(path, bytes)?.commit(),
        }
    }
}

/// Returns a file that shares the offset and the flags of the descriptor `number`.
pub fn duplicate_descriptor(number: RawFd) -> io::Result<File> {
    // SAFETY: fcntl fails for a descriptor that is not open, and otherwise returns one that nothing else owns.
    unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) {
            -1 => Err(io::Error::last_os_error()),
            duplicate => Ok(File::from_raw_fd(duplicate)),
        }
    }
}
