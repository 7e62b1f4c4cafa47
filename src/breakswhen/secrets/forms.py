"""The ways in which people write a secret down, as re2 patterns that ignore letter case.

In each, the last group that matches is where the value starts. A name is the first group.
None looks at the start of a line, so an excerpt behind line numbers reads as the file does.
"""

from breakswhen.secrets.names import KEYWORD, PASSWORD_KEYWORD

_S = r"[ \t]*"
_GAP = r"[ \t]*(?:\\?\r?\n[ \t]*)?"
_QUOTE = r"""\\?["'`]"""
_NAME = rf"({KEYWORD}[\w.-]*)"
_OPENING_QUOTE = rf"""(?:[bruln@]|u8)?(?:{_QUOTE}|"{{3}}|'{{3}})"""
_LITERAL = rf"""({_OPENING_QUOTE}[^\s"'`]{{3}})"""
_MIXED = r"(?:[\w+/.:-]*[\d@!#$%^~][\w+/.:=@!#$%^&*~?-]{2}|[\w+/.:-]{6}[\w+/.:-]*[\d!]|[a-z]{20}|\w+-?secret)"
_BARE = r"""([^\s"'`\\;=(\[{}<>|*][^\s"'`\\;(\[]{3})"""
_TYPE = (
    rf"(?::{_S}[&\w][\w.<>\[\]|?' ]*|[ \t]+(?:as )?(?:string|text|n?varchar\w*\(\w+\))|\[\w*\]"
    r"| \{ get;[\w; ]*\}| for \S+)"
)
_OPERATOR = r"(?:[:?|=!]?==?|=>|<-|:|\|\||\?[?:]|\) \{)"
_METHOD = r"(?:\.(?:equals|orelse|unwrap_or\w*|default|type|fill|send_?keys))?\((?:\|_?\| )?"
_WRAPPER = (
    r"(?:(?:new )?(?:[\w.:\[\]]*(?:str|string|bytes?|some|::from|\.of|ptr|decode|keyspec|crypt|hash|md5)"
    r"|secret|(?:\w+::)?new)?\(|\[|\w+\([^\n]*?default=)"
)
_ATTRIBUTE = r"(?:type|description|sensitive|required|help|serializeas|nullable|id|noecho)\b[^\n]*?"
_ARGUMENT = r"[^,()\n]+,\s*"
_OPTIONS = r"(?: [^\n|;]*?)?"

_BEFORE_QUOTE = (
    rf"(?:(?:{_QUOTE})?[\])]*(?:{_TYPE}?{_S}{_OPERATOR}|[ \t]+(?:or|is|to)\b|[ \t]|{_METHOD}|\{{|:?\*\*:?)"
    rf"|{_QUOTE}{_S},){_GAP}{_WRAPPER}*{_GAP}"
)
_BEFORE_BARE = rf"(?:{_QUOTE})?(?::-|{_S}(?:[:?]?=|:){_S}|:\*\* |:{_S}[|>]-?\r?\n[ \t]+)"

# Code is full of keys and tokens, so each form is in two: a password's name with any value, and any name with
# a value that is more than a word. That leaves few matches to judge.
QUOTED = (
    rf"({PASSWORD_KEYWORD}[\w.-]*){_BEFORE_QUOTE}{_LITERAL}",
    rf"{_NAME}{_BEFORE_QUOTE}({_OPENING_QUOTE}(?:(?:bearer|basic|token) )?{_MIXED})",
)
"""Assignments, comparisons, entries, setters, and defaults for a variable of the environment."""

UNQUOTED = (
    # Settings, shells, queries, connection strings and headers.
    rf"({PASSWORD_KEYWORD}[\w.-]*){_BEFORE_BARE}{_BARE}",
    rf"{_NAME}{_BEFORE_BARE}({_MIXED})",
    r"(password|secret|token|key):\r?\n[ \t]+([^\s:]*\d[^\s:]*)\r?\n",
    # Flags, `ENV NAME value`, .netrc, tables and prose.
    r"(pass(?:word|wd|phrase)|(?:[_-]|store|key|require)pass|(?:root|bind)pw|[_-]secret|masterauth)"
    rf"[ \t]+{_BARE}",
    rf"(pass(?:word|wd|phrase)?|pwd?|secret|token|key)[ \t]+(?:is:? )?({_MIXED})",
    r"(password|secret|token|key) +\| +([^\s|]*\d[^\s|]*) +\|\r?\n",
)

NAMED = (
    # A name and its value as two attributes, elements or lines.
    rf"""{_NAME}(?:</\w+>\s*|[\s"'\\,{{>]+|:\r?\n\s*)(?:{_ATTRIBUTE}[\s,>"]+)*<?"""
    rf"(?:(?:default_?|parameter|\w+:)?value|default)(?:{_QUOTE})?{_S}"
    rf"(?:[=:]{_S}{_LITERAL}|(?:: |>){_BARE})",
    rf"""{_NAME}(?:["']?(?: \w+="[^"\n]*")*|</key>\s*<string)>"""
    r"\s*(?:<!\[CDATA\[)?([^\s<]+)\s*(?:</|\]\]>)",
)

IN_ADDRESS = (
    r"""\w://[^\s:/@"'`]*:([^\s/"'`]+)@[\w\[$%{]""",
    r"""\w:([^\s:/"'`]+)@(?:tcp|unix)\(""",
    r"""(?:jdbc:oracle:\w+:|sqlplus +)\w+/([^\s/"'`]+)@""",
    r";pwd=\{([^\s{}]*\d[^\s{}]*)\};",
)
"""The group is the whole value."""

GENERATED = (
    r"\w://[\w.-]*:([\w+=]*[a-z+][\w+=]*/[\w+/=]*)@\w",
    r"\w://([\w-]{20,})(?::[\w-]*)?@\w",
    r"(?:[?&](?:code|appid)|sonar\.login)=([\w%/+=-]{20,})",
    r"""(?:(?-i:[A-Z]\w*(?:AI|A[Pp][Ii]|Bot|SDK))|stripe|anthropic)\(["']([\w-]{20,})["']""",
)
"""The group is the whole value, and is a secret if it looks random."""

PASSWORDS = (
    r"identified (?:with \w+ )?by (?:password )?(['\"]|\w*\d)",
    # Programs that take one by position, or under one letter.
    rf"\b(?:mysql|mariadb|7za?)\w*{_OPTIONS} (?-i:-p)([^\s-])",
    rf"\b(?:sshpass|(?:docker|podman|az|oc|cf|helm registry) login|mongo\w*){_OPTIONS} -p +(\S)",
    rf"\b(?:redis-cli{_OPTIONS} -a|(?:sqlcmd|bcp|zip|unzip){_OPTIONS} (?-i:-P)) +(\S)",
    rf"\b(?:ldap\w+{_OPTIONS} (?-i:-w)|openssl{_OPTIONS} -k|htpasswd -\w*b\w* \S+ \S+|vault login) +([^\s-])",
    r"\b(?:rabbitmqctl (?:add_user|change_password) \S+|net user \S+|snmp\S* community) +([^\s/])",
    rf"""(?:\bcurl{_OPTIONS} -u|--user)[ =]*["']?[\w.@$-]*:([^\s\d]|\d+[a-z])""",
    r"""convertto-securestring (?:-string )?(["'])|-pass(?:in|out)? pass:(\S)""",
    r"\becho +(?:-n +)?(\S)[^\s|]* *\|[^\n|]*(?:(?-i:sudo -S)|-stdin)",
    r"""\becho +["']?\w+:(\S)[^\s|]* *\| *(?:sudo )?chpasswd""",
    # Calls that take one by position.
    rf"(?:\blogin|(?:basic|digest|ntlm)_?auth\w*|\b(?:auth|creds|credentials){_S}[=:]{_S}|userpassword"
    r"|wifi\.begin|(?:network|password|plain|basic\w*)credentials?|passwordauthentication\w*)"
    rf"[(\[]{_ARGUMENT}{_LITERAL}",
    rf"(?:getconnection|mysqli?(?:_connect)?|\bpdo|new sequelize)\({_ARGUMENT}{_ARGUMENT}{_LITERAL}",
    rf"(?:jwt\.(?:sign|verify|encode|decode)|createhmac)\((?:{_ARGUMENT}|\{{[^\n]*?\}},\s*){_LITERAL}",
    rf"(?:hmac\.new|bcrypt\.hash\w*|password_hash|cookieparser)\({_LITERAL}",
    # Comparisons that name it last, and assignments of two values.
    r"""(["'])[^\s"']+["'](?:\.equals\(| ===? )[\w.$]*password""",
    rf"\w, \w*(?:password|passwd|pwd) :?= {_ARGUMENT}{_LITERAL}",
    r"""password\) values \((?:[^,()\n]+,\s*)*(')[^']+'\)""",
)
"""Places where even a plain word is a password."""

CREDENTIALS = (
    r"""(?:\bbearer|authorization\W+(?:basic|token|api-?key|key|bot|ntlm|oauth|ssws)) +(?:["'] *\+ *)?(\S)""",
    r"""[ \t]-u +["']?[\w.@-]+:(\S)""",
    r"\b(?:login|credentials): \S+ / (\S)",
    r"""(")[^\s"]+"\.tochararray""",
    r"(?:\.auth|authenticate|\bbind|simple_bind_s|sign_?in\w*|credentials?)"
    rf"\((?:{_ARGUMENT})?{_ARGUMENT}{_LITERAL}",
)
"""Places where a plain word may be something else."""

HINTED = (
    r"(?:passw|secret|token|api_?key|auth(?:\b|[^eo]|enticate\b|orization)|cred|login|connect|hmac|crypt|cipher|fernet|client\("
    r"""|\busers?\b)[^\n]*["'](?:[\w+/=-]{20,}|[a-z]{4,}\d\d\w*"""
    r"""|[\w.-]*(?:\d[\w.-]*[!@#$%^&*~?+]|[!@#$%^&*~?+][\w.-]*\d)[^\s"']*)\\?["']"""
)
"""A line from a word that hints at secrets to its last literal that could be one. It has no group."""
