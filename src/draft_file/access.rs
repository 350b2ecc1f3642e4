//! Gives a replacement the owner, group, permissions and access list of the file that it replaces.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Lets the same people at `new` as at the file `old`, if there is one.
pub fn copy(old: &Path, new: &File) -> io::Result<()> {
    let found = match fs::metadata(old) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    copy_owners(&found, new)?;
    #[cfg(target_os = "linux")]
    copy_attributes(old, new)?;
    // Last, as another owner or access list changes them. Some file systems refuse any change.
    match new.metadata()?.permissions() == found.permissions() {
        true => Ok(()),
        false => new.set_permissions(found.permissions()),
    }
}

/// Only root can give a file away, and others only to their own groups. So the owner or the group
/// may change, but only if it had no other rights than the people who come next.
fn copy_owners(old: &fs::Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let now = new.metadata()?;
    let keeps_group = now.gid() == old.gid() || fchown(new, None, Some(old.gid())).is_ok();
    let keeps_owner = now.uid() == old.uid() || fchown(new, Some(old.uid()), None).is_ok();
    let [owner, group, others] = [6, 3, 0].map(|shift| old.mode() >> shift & 0o6);
    let lost = match (keeps_owner || owner == group, keeps_group || group == others) {
        (true, true) => return Ok(()),
        (false, _) => "owner",
        (_, false) => "group",
    };
    Err(io::Error::other(format!(
        "you may not give its replacement the same {lost}; remove it first, or write to a new file"
    )))
}

/// Access lists are extended attributes, as are security labels and what users note on a file.
#[cfg(target_os = "linux")]
fn copy_attributes(old: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr, listxattr};
    use rustix::io::Errno;

    /// Linux's limit on a list of names, and on a value.
    const MOST_BYTES: usize = 1 << 16;
    let (mut names, mut value) = (vec![0; MOST_BYTES], vec![0; MOST_BYTES]);
    let length = match listxattr(old, &mut names[..]) {
        Err(Errno::NOTSUP) => return Ok(()),
        length => length?,
    };
    // A new file starts with the list of its folder, if that has one.
    let _ = fremovexattr(new, "system.posix_acl_access");
    for name in names[..length].split(|&byte| byte == 0) {
        let is_access_list = name.starts_with(b"system.");
        if is_access_list || name.starts_with(b"user.") || name == b"security.selinux" {
            let copied = getxattr(old, name, &mut value[..])
                .and_then(|length| fsetxattr(new, name, &value[..length], XattrFlags::empty()));
            if is_access_list && let Err(error) = copied {
                return Err(io::Error::other(format!("its access list cannot be kept: {error}")));
            }
        }
    }
    Ok(())
}
