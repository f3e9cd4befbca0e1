//! Replaces a file whole or not at all.
//!
//! The new content has no name until it is complete, so a full disk, Ctrl-C or `kill -9` during the
//! write leaves nothing behind. A file system without `O_TMPFILE`, such as NFS, gets a hidden file instead.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use tempfile::{Builder, NamedTempFile};

/// How the name of a file starts while it is on its way to its place.
pub const PREFIX: &str = ".eggsel-";
const MODE: u32 = 0o666;
/// The limit of Linux on a chain of symbolic links.
const MAX_LINKS: usize = 40;

/// Content that has been written out beside its place. Dropping it leaves the place as it was.
pub struct Staged {
    content: Content,
    path: PathBuf,
}

enum Content {
    Unnamed(File),
    Named(NamedTempFile),
}

impl Staged {
    /// A symbolic link is written through, also if it dangles. An existing file keeps its mode.
    pub fn new(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = follow_links(path)?;
        let folder = folder_of(&path);
        // The library's error for a missing folder would name the temporary file.
        fs::metadata(folder)?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let unnamed = rustix::fs::open(folder, flags, Mode::from_raw_mode(MODE)).map(File::from);
        let content = match unnamed {
            Ok(file) if descriptor_path(&file).exists() => Content::Unnamed(file),
            _ => Content::Named(
                Builder::new()
                    .prefix(PREFIX)
                    .permissions(Permissions::from_mode(MODE))
                    .tempfile_in(folder)?,
            ),
        };
        let mut file = match &content {
            Content::Unnamed(file) => file,
            Content::Named(file) => file.as_file(),
        };
        if let Ok(old) = fs::metadata(&path) {
            // The group is open to its members, and the owner only to root.
            let _ = fchown(file, None, Some(old.gid()));
            file.set_permissions(Permissions::from_mode(old.mode() & 0o777))?;
            let _ = fchown(file, Some(old.uid()), None);
        }
        file.write_all(bytes)?;
        Ok(Self { content, path })
    }

    pub fn commit(self) -> io::Result<()> {
        let named = match self.content {
            Content::Named(file) => file.into_temp_path(),
            // A link cannot replace a file, so the content has a name of its own until the next call.
            Content::Unnamed(file) => {
                let source = descriptor_path(&file);
                let link =
                    |name: &Path| Ok(rustix::fs::linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                Builder::new().prefix(PREFIX).make_in(folder_of(&self.path), link)?.into_temp_path()
            }
        };
        Ok(named.persist(&self.path)?)
    }
}

/// Returns the absolute path at the end of the symbolic links that start at `path`. It need not exist. A link
/// that stands for a file descriptor is not followed.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) if parse_descriptor_path(&path).is_none() => path = folder_of(&path).join(target),
            _ => return Ok(path),
        }
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// Returns the process's directory in /proc and the descriptor, if `path` is of the kind `/dev/fd/N`.
pub fn parse_descriptor_path(path: &Path) -> Option<(PathBuf, RawFd)> {
    let descriptor = path.file_name()?.to_str()?.parse::<RawFd>().ok().filter(|&number| number >= 0)?;
    let directory = path.parent()?.canonicalize().ok()?;
    (directory.starts_with("/proc") && directory.ends_with("fd"))
        .then(|| (directory.components().take(3).collect(), descriptor))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
