//! Every function but the two tokenisers goes through the whole sweep of `guarded`.

pub(crate) mod compare;
pub(crate) mod copy;
pub(crate) mod memory;
pub(crate) mod search;
mod token;

use self::copy::Returns;
use crate::Callee;

rows! {
    bcmp => compare::bcmp,
    bzero => memory::bzero,
    memccpy => memory::memccpy,
    memchr => search::memchr,
    memcmp => compare::memcmp,
    memcpy => |f: Callee| memory::copy(f, Returns::Start),
    memmove => memory::memmove,
    mempcpy => |f: Callee| memory::copy(f, Returns::End),
    memrchr => search::memrchr,
    memset => memory::memset,
    stpcpy => |f: Callee| copy::whole(f, Returns::End),
    stpncpy => |f: Callee| copy::padded(f, Returns::End),
    strcat => copy::strcat,
    strchr => |f: Callee| search::character(f, usize::min),
    strcmp => compare::strcmp,
    strcpy => |f: Callee| copy::whole(f, Returns::Start),
    strcspn => search::strcspn,
    strdup => copy::strdup,
    strlcat => copy::strlcat,
    strlcpy => copy::strlcpy,
    strlen => search::strlen,
    strncat => copy::strncat,
    strncmp => compare::strncmp,
    strncpy => |f: Callee| copy::padded(f, Returns::Start),
    strndup => copy::strndup,
    strnlen => search::strnlen,
    strpbrk => search::strpbrk,
    strrchr => |f: Callee| search::character(f, usize::max),
    strspn => search::strspn,
    strstr => search::strstr,
    strtok => token::strtok,
    strtok_r => token::strtok_r,
}
