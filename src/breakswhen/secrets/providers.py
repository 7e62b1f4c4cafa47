"""The shapes of providers' tokens. Where two fit the same text, the earlier names it."""

_A = "[A-Za-z0-9]"
_HEX = "[0-9a-f]"
_URL64 = r"[\w-]"
_B64 = "[A-Za-z0-9+/]"
_UUID = "[0-9a-f]{8}-[0-9a-f-]{27}"
_JWT = rf"eyJ{_URL64}{{8,}}\.{_URL64}{{4,}}\.{_URL64}{{8,}}"

REPORTED = {
    # Source hosts and CI
    "a GitHub token": rf"ghs_\d+_{_JWT}|gh[pousr]_{_A}{{30,}}|github_pat_\w{{40,}}",
    "a GitLab token": rf"(?:gl(?:pat|dt|rt|rtr|cbt|ptt|ft|imt|agent|oas|soat|ffct)-|GR1348941){_URL64}{{20,}}"
    r"(?:\.\w\w\.\w{9})?",
    "an Atlassian token": r"AT(?:ATT|CTT)3[\w=-]{60,}",
    "a Bitbucket token": rf"ATBB{_A}{{28,}}|BBDC-{_B64}{{40,}}",
    "a CircleCI token": r"CCI(?:PAT|PRJ)_\w{40,}",
    "a Buildkite token": rf"bk(?:ua|ct|aa)_{_A}{{40,}}",
    "a Sourcegraph token": rf"sgp_(?:\w+_)?{_HEX}{{40}}",
    "a SonarQube token": rf"sq[apu]_{_HEX}{{40}}",
    # Package registries
    "an npm token": rf"npm_{_A}{{36,}}",
    "a PyPI token": rf"pypi-Ag[EN]{_URL64}{{50,}}",
    "a RubyGems key": rf"rubygems_{_HEX}{{48}}",
    "a NuGet key": "oy2[a-z0-9]{43}",
    "a Clojars token": rf"CLOJARS_{_A}{{60}}",
    "a Docker token": rf"dckr_[po]at_{_URL64}{{24,}}",
    "a JFrog token": rf"AKCp{_A}{{60,}}|cmVmdGtu{_A}{{50,}}",
    # Clouds and hosting
    "an AWS access key id": "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    "an Amazon Bedrock key": rf"(?:ABSKQmVkcm9ja0FQSUtleS|bedrock-api-key-){_B64}{{40,}}=*",
    "a Google key": rf"AIza{_URL64}{{35}}|GOCSPX-{_URL64}{{28}}|ya29\.[\w.-]{{40,}}|1//0{_URL64}{{60,}}",
    "a Microsoft Entra secret": r"[\w~.]{3}[78]Q~[\w~.-]{31,34}",
    "an Alibaba Cloud key id": rf"LTAI{_A}{{20}}",
    "a Tencent Cloud key id": rf"AKID{_A}{{32}}",
    "a Yandex Cloud key": rf"AQVN{_URL64}{{35,38}}",
    "a DigitalOcean token": rf"do[opr]_v1_{_HEX}{{64}}",
    "a Heroku key": rf"HRKU-{_URL64}{{36,}}",
    "a Fly.io token": rf"fo1_{_URL64}{{43}}|fm[12][ar]?_{_B64}{{100,}}=*",
    "a Netlify token": rf"nf[pcoub]_{_A}{{36,}}",
    "a Vercel token": rf"vc[pciark]_{_A}{{50,}}",
    "a Render key": rf"rnd_{_A}{{28,}}",
    "a Tailscale key": rf"tskey-[a-z]+-{_A}+-{_A}{{20,}}",
    "a Pulumi token": rf"pul-{_HEX}{{40}}",
    "a Terraform token": rf"{_A}{{14}}\.atlasv1\.{_URL64}{{60,}}",
    # Stores of secrets
    "a Vault token": rf"hv[sbr]\.{_URL64}{{24,}}",
    "a Doppler token": rf"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?{_A}{{40,}}",
    "a 1Password token": r"ops_eyJ[\w+/-]{100,}=*",
    "an age key": "AGE-SECRET-KEY-1[A-Z0-9]{58}",
    # Models
    "an Anthropic key": rf"sk-ant-{_URL64}{{20,}}",
    "an OpenRouter key": rf"sk-or-v1-{_URL64}{{20,}}",
    "an OpenAI key": rf"sk-(?:proj|svcacct|admin)-{_URL64}{{20,}}|sk-{_A}{{32,}}",
    "a Groq key": rf"gsk_{_A}{{48,}}",
    "an xAI key": rf"xai-{_A}{{70,}}",
    "a Perplexity key": rf"pplx-{_A}{{48,}}",
    "a Cerebras key": "csk-[a-z0-9]{48}",
    "an NVIDIA key": rf"nvapi-{_URL64}{{60,}}",
    "a Hugging Face token": rf"(?:hf|api_org)_{_A}{{34}}",
    "a Replicate token": rf"r8_{_A}{{37}}",
    "a LangSmith key": rf"lsv2_(?:pt|sk)_{_HEX}{{32}}_{_HEX}{{10}}",
    "a Langfuse key": f"sk-lf-{_UUID}",
    "a Pinecone key": r"pcsk_\w{60,}",
    "a Tavily key": rf"tvly-(?:dev-|prod-)?{_A}{{32}}",
    # Data
    "a Databricks token": rf"dapi{_HEX}{{32}}(?:-\d)?",
    "a PlanetScale secret": r"pscale_(?:tkn|pw|oauth)_[\w.-]{32,}",
    "a Supabase secret": rf"sbp_{_HEX}{{40}}|sb_secret_{_URL64}{{22,}}",
    "an Aiven password": rf"AVNS_{_URL64}{{19,}}",
    "an Airtable token": rf"pat{_A}{{14}}\.{_HEX}{{64}}",
    "a Prefect key": rf"pn[ub]_{_A}{{36}}",
    # Payments
    "a Stripe key": rf"[sr]k_live_{_A}{{20,}}",
    "a webhook signing secret": rf"whsec_{_B64}{{32,}}=*",
    "a Square token": rf"sq0(?:atp|csp)-{_URL64}{{22,}}",
    "a Braintree token": rf"access_token\$production\$[a-z0-9]{{16}}\${_HEX}{{32}}",
    "a Plaid token": f"access-production-{_UUID}",
    "a Shopify token": rf"shp(?:at|ca|pa|ss)_{_A}{{32}}",
    "a Flutterwave key": rf"FLWSECK-{_HEX}{{32}}-X",
    "a Shippo token": rf"shippo_live_{_HEX}{{40}}",
    "an EasyPost key": rf"EZAK{_A}{{54,}}",
    "a Duffel token": rf"duffel_live_{_URL64}{{43}}",
    # Messages
    "a Slack token": rf"(?:xoxe\.)?xox[abeprs]-\d{_URL64}{{9,}}|xapp-\d-{_URL64}{{20,}}",
    "a Telegram bot token": rf"(?:bot)?\d{{8,10}}:AA{_URL64}{{33}}",
    "a Twilio key": rf"SK{_HEX}{{32}}",
    "a SendGrid key": rf"SG\.{_URL64}{{20,24}}\.{_URL64}{{39,}}",
    "a Mailchimp key": rf"{_HEX}{{32}}-us\d\d?",
    "a Brevo key": rf"x(?:key|smtp)sib-{_HEX}{{64}}-{_A}{{16}}",
    "a Resend key": rf"re_{_A}{{8}}_{_A}{{24}}",
    # Monitoring
    "a Grafana token": rf"glsa_{_A}{{32}}_{_HEX}{{8}}|glc_{_B64}{{32,}}=*",
    "a Sentry token": rf"sntrys_eyJ[\w+/=]{{60,}}|sntry[ua]_{_HEX}{{64}}",
    "a New Relic key": rf"NRAK-[A-Z0-9]{{27}}|NRI[IQ]-{_URL64}{{32}}",
    "a Dynatrace token": r"dt0[cs]\d\d\.[A-Z0-9]{8,24}\.[A-Z0-9]{64}",
    "a PostHog key": rf"phx_{_A}{{40,}}",
    # Work tools
    "a Notion token": rf"ntn_{_A}{{40,}}|secret_{_A}{{43}}",
    "a Linear key": rf"lin_(?:api|oauth)_{_A}{{40,}}",
    "a Figma token": rf"figd_{_URL64}{{40,}}",
    "a Postman key": rf"PMAK-{_HEX}{{24}}-{_HEX}{{34}}",
    "a HubSpot token": rf"pat-(?:na|eu)\d-{_UUID}",
    "a Contentful token": rf"CFPAT-{_URL64}{{43}}",
    "a Typeform token": r"tfp_\w{50,}",
    "a Dropbox token": rf"sl\.(?:u\.)?{_URL64}{{130,}}",
    "a Mapbox secret": rf"sk\.eyJ{_URL64}{{20,}}\.{_URL64}{{20,}}",
    "a ReadMe key": "rdme_[a-z0-9]{70}",
}

UNMISTAKABLE = ("a GitHub token", "an AWS access key id", "a Google key", "an Anthropic key", "a Slack token")
"""These count even in the middle of a word."""

AFTER_A_LABEL = {
    "an AWS secret key": (
        r"""(?i:aws\w{0,3}[._-]?secret\w{0,12}|secret[._-]?access[._-]?key)\\?["']?\]?[ \t]*"""
        r"""(?::\s*\w+\s*=|:=|=>|[:=,])\s*[bru]?\\?["'`]?""",
        rf"{_B64}{{40}}",
    ),
    "an Azure key": ("(?:Account|SharedAccess)Key=", rf"{_B64}{{43,}}=*"),
    "a Slack webhook": (r"hooks\.slack\.com/services/", r"T\w+/B\w+/\w{20,}"),
    "a Discord webhook": (r"discord(?:app)?\.com/api/webhooks/", rf"\d+/{_URL64}{{60,}}"),
}
"""Tokens with no prefix of their own: the text that comes before, which stays, and the token."""

MASKED_ONLY = (
    _JWT,
    rf"[sr]k_test_{_A}{{20,}}",
    rf"key-{_HEX}{{32}}",  # Mailgun
    rf"[MNO]{_URL64}{{23,25}}\.{_URL64}{{6}}\.{_URL64}{{27,38}}",  # Discord
    rf"LS0tLS1CRUdJTi{_B64}{{40,}}=*",  # A PEM block in base64.
    r"\$(?:2[aby]\$\d\d|apr1|[156])\$[\w./$]{22,}",  # Password hashes.
    r"django-insecure-[^\s\"'\\]{20,}",
)
"""Shapes that are often harmless, or too loose to accuse anyone."""

PUBLISHED = ("EXAMPLE", "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1", "16C7e42F292c6912E7710c838347Ae17")
"""Parts of keys that providers publish: AWS's examples, Azure's storage emulator's, and GitHub's example."""
