"""The common names that each family of languages provides without an import, separated by spaces."""

import builtins

KEYWORDS = (
    "and assert async await case catch constructor defer elif else for foreach func function if in lock"
    " match new not or return self Self sizeof super switch synchronized this throw try typeof using when"
    " while yield"
)

BUILT_IN = {
    "python": " ".join(dir(builtins)),
    "javascript": (
        "AbortController AbortSignal AggregateError Array ArrayBuffer Awaited BigInt Blob Boolean Buffer"
        " DataView Date Element Error Event Exclude Extract File Float64Array FormData Function HTMLElement"
        " Headers Infinity Int32Array Intl Iterable JSON Map Math NaN NonNullable Number Object Omit"
        " Parameters Partial Pick Promise Proxy RangeError Readonly ReadonlyArray Record Reflect RegExp"
        " Request Required Response ReturnType Set String Symbol SyntaxError TextDecoder TextEncoder"
        " TypeError URL URLSearchParams Uint8Array WeakMap WeakSet arguments atob btoa clearInterval"
        " clearTimeout console decodeURI decodeURIComponent document encodeURI encodeURIComponent exports"
        " fetch globalThis import isFinite isNaN localStorage location module navigator parseFloat parseInt"
        " performance process queueMicrotask requestAnimationFrame require sessionStorage setImmediate"
        " setInterval setTimeout structuredClone window"
    ),
    "go": (
        "append bool byte cap clear close complex copy delete error float32 float64 int int16 int32 int64"
        " int8 len make max min panic print println recover rune string uint uint16 uint32 uint64 uint8"
        " uintptr"
    ),
    "java": (
        "ArithmeticException ArrayIndexOutOfBoundsException AssertionError AutoCloseable Boolean Byte"
        " CharSequence Character Class ClassCastException Comparable Double Enum Error Exception Float"
        " IllegalArgumentException IllegalStateException IndexOutOfBoundsException Integer"
        " InterruptedException Iterable Long Math NullPointerException Number NumberFormatException Object"
        " Runnable Runtime RuntimeException SecurityException Short String StringBuilder System Thread"
        " Throwable UnsupportedOperationException Void equals getClass hashCode java javax notify notifyAll"
        " toString wait"
    ),
    "kotlin": (
        "Any Array Char Int List Map MutableList Nothing Pair Regex Result Set Unit check checkNotNull"
        " emptyList emptyMap emptySet error it kotlin listOf mapOf maxOf minOf mutableListOf mutableMapOf"
        " println require requireNotNull runCatching setOf"
    ),
    "scala": (
        "Any Either Int Left List Map Nil None Option Right Seq Set Some Unit Vector println require scala"
    ),
    "csharp": (
        "ArgumentException ArgumentNullException ArgumentOutOfRangeException Array Console Convert DateTime"
        " DateTimeOffset Dictionary Enumerable Environment Exception File Guid HashSet IEnumerable"
        " InvalidOperationException List Math NotSupportedException Path String StringComparer"
        " StringComparison System Task TimeSpan base checked decimal default double int long nameof string"
    ),
    "rust": (
        "AsRef Box Clone Copy Debug Default Drop Eq Err Fn FnMut FnOnce From Hash Into IntoIterator"
        " Iterator None Ok Option Ord PartialEq PartialOrd Result Send Some String Sync ToString TryFrom Vec"
        " assert_eq assert_ne bool cfg char core crate debug_assert derive drop eprintln f32 f64 format i128"
        " i16 i32 i64 i8 isize matches panic print println pub std str u128 u16 u32 u64 u8 unreachable usize"
        " vec write writeln"
    ),
    "c": "NULL alignof decltype defined noexcept static_assert",
    "ruby": (
        "ArgumentError Array Comparable Dir ENV Encoding Enumerable Errno Exception File Float Hash IO"
        " IOError IndexError Integer Kernel KeyError Math Mutex NameError NoMethodError NotImplementedError"
        " Numeric Object Process Rails Random Range RangeError Regexp RuntimeError Set StandardError String"
        " Struct Symbol Thread Time TypeError ZeroDivisionError"
    ),
    "php": (
        "DateTime DateTimeImmutable ENT_QUOTES Error Exception FILTER_VALIDATE_INT InvalidArgumentException"
        " JSON_THROW_ON_ERROR LogicException NULL PDO PHP_EOL PHP_INT_MAX RuntimeException Throwable"
        " TypeError"
    ),
    "swift": (
        "Any Array Bool Character Dictionary Double Error Float Int Int64 Optional Result Set String Task"
        " Void"
    ),
    "lua": (
        "coroutine debug error getmetatable io ipairs math next os pairs pcall print rawget rawset require"
        " select setmetatable string table tonumber tostring type unpack utf8"
    ),
}

_C_LIBRARY = {
    "assert": "assert",
    "ctype": "isalnum isalpha isdigit isspace tolower toupper",
    "errno": "EAGAIN EINTR EINVAL ENOENT ENOMEM ERANGE",
    "limits": "CHAR_BIT INT_MAX INT_MIN LONG_MAX LONG_MIN PATH_MAX UINT_MAX",
    "math": "ceil fabs floor isnan pow round sqrt",
    "stdint": "INT32_MAX INT64_MAX SIZE_MAX UINT32_MAX UINT64_MAX",
    "stdio": (
        "EOF FILE fclose fflush fgets fopen fprintf fputs fread fwrite perror printf puts snprintf sscanf"
    ),
    "stdlib": (
        "EXIT_FAILURE EXIT_SUCCESS abort abs atoi calloc exit free getenv malloc realloc strtol strtoul"
    ),
    "string": (
        "memcmp memcpy memmove memset strchr strcmp strcpy strdup strerror strlen strncmp strncpy strnlen"
    ),
}
C_HEADERS = {
    **{header: names for stem, names in _C_LIBRARY.items() for header in (f"{stem}.h", f"c{stem}")},
    "algorithm": "all_of any_of clamp copy find find_if max min remove remove_if sort",
    "memory": "make_shared make_unique move",
    "stdexcept": "invalid_argument logic_error out_of_range runtime_error",
    "string": "move stoi to_string",
    "unistd.h": "close read unlink write",
    "utility": "forward make_pair move swap",
}
"""What the standard headers of C and C++ declare."""
