//! Every function but the two tokenisers goes through the whole sweep of `guarded`.

pub(crate) mod compare;
pub(crate) mod copy;
pub(crate) mod memory;
pub(crate) mod search;
mod token;

use self::copy::Returns;

rows! {
    bcmp => compare::bcmp,
    bzero => memory::bzero,
    memccpy => memory::memccpy,
    memchr => search::memchr,
    memcmp => compare::memcmp,
    memcpy => |f| memory::copy(f, Returns::Start),
    memmove => memory::memmove,
    mempcpy => |f| memory::copy(f, Returns::End),
    memrchr => search::memrchr,
    memset => memory::memset,
    stpcpy => |f| copy::whole(f, Returns::End),
    stpncpy => |f| copy::padded(f, Returns::End),
    strcat => copy::strcat,
    strchr => |f| search::character(f, usize::min),
    strcmp => compare::strcmp,
    strcpy => |f| copy::whole(f, Returns::Start),
    strcspn => search::strcspn,
    strdup => copy::strdup,
    strlcat => copy::strlcat,
    strlcpy => copy::strlcpy,
    strlen => search::strlen,
    strncat => copy::strncat,
    strncmp => compare::strncmp,
    strncpy => |f| copy::padded(f, Returns::Start),
    strndup => copy::strndup,
    strnlen => search::strnlen,
    strpbrk => search::strpbrk,
    strrchr => |f| search::character(f, usize::max),
    strspn => search::strspn,
    strstr => search::strstr,
    strtok => token::strtok,
    strtok_r => token::strtok_r,
}
