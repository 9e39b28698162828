"""Who may open a file that asrfix makes. It is settled before the first byte is written."""

import contextlib
import os
import stat
import sys
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    import pywintypes
    import win32api
    import win32file
    import win32security

    def create(path: Path, *, private: bool = False, like: Path | None = None, heir_of: Path | None = None) -> int:
        """As below, with an access list in place of a mode, which Windows ignores."""
        attributes = pywintypes.SECURITY_ATTRIBUTES()
        attributes.bInheritHandle = False
        try:
            if private:
                token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
                user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
                # Full access for this user. P keeps the folder's own list from being added.
                rule = f"D:P(A;;FA;;;{win32security.ConvertSidToStringSid(user)})"
                attributes.SECURITY_DESCRIPTOR = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
                    rule, win32security.SDDL_REVISION_1
                )
            elif heir_of:
                wanted = win32security.DACL_SECURITY_INFORMATION
                attributes.SECURITY_DESCRIPTOR = win32security.GetFileSecurity(str(heir_of), wanted)
            handle = win32file.CreateFile(
                str(path), win32file.GENERIC_WRITE, win32file.FILE_SHARE_READ, attributes, win32file.CREATE_NEW, 0, None
            )
        except pywintypes.error as error:
            raise OSError(None, error.strerror, str(path), error.winerror) from error
        return msvcrt.open_osfhandle(handle.Detach(), os.O_WRONLY | os.O_NOINHERIT)

    def hand_over(path: Path, owner: Path) -> None:
        """On Windows the access list decides, whoever owns the file."""

else:
    _ACCESS_LIST = "system.posix_acl_access"

    def create(path: Path, *, private: bool = False, like: Path | None = None, heir_of: Path | None = None) -> int:
        """The descriptor of a new file.

        A private file is its owner's alone. An heir takes another file's owner, group and permissions, so that a run
        as root locks nobody out. Any other file is no more open than `like`.
        """
        mode = 0o600 if private or heir_of else (like.stat().st_mode & 0o666 | 0o600) if like else 0o666
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        if heir_of:
            _copy_owner(heir_of, descriptor)
        if heir_of and not private:
            _copy_permissions(heir_of, descriptor)
        return descriptor

    def hand_over(path: Path, owner: Path) -> None:
        """Give a file that is already there another file's owner and group."""
        with contextlib.suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW)) as stream:
            if os.fstat(stream.fileno()).st_nlink == 1:  # whoever can write to the folder could have put a link there
                _copy_owner(owner, stream.fileno())

    def _copy_owner(source: Path, descriptor: int) -> None:
        status = source.stat()
        for user, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with contextlib.suppress(OSError):  # only root may give a file away
                os.fchown(descriptor, user, group)

    def _copy_permissions(source: Path, descriptor: int) -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # the folder's default list may allow more than the file's own
                os.removexattr(descriptor, _ACCESS_LIST)
            with contextlib.suppress(OSError):
                os.setxattr(descriptor, _ACCESS_LIST, os.getxattr(source, _ACCESS_LIST))
        status = source.stat()
        mode = stat.S_IMODE(status.st_mode)
        if os.fstat(descriptor).st_gid != status.st_gid:  # what one group was allowed must not pass to another
            mode = mode & ~0o070 | (mode & 0o007) << 3
        with contextlib.suppress(OSError):  # a disk that has no permissions refuses them
            os.fchmod(descriptor, mode)
