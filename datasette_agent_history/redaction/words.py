"""Words that are no secret and name nobody."""

# Too ordinary to be removed everywhere. Where a rule recognises one, it is still removed in that place.
ORDINARY = frozenset(
    b"""
    access account admin administrator agent agents alice android anonymous api app application apps assistant
    auth backend bar base bash baz bearer bob branch build builder cache changeme ci circleci claude client code
    codespace codespaces codex computer config container core cursor dashboard data database debian default demo
    deploy desktop dev develop developer development directory docker docs domain dummy ec2-user edit email
    example feature file files foo foobar frontend gemini git github guest head home host hostname index
    jenkins jovyan key laptop lib linux linuxbrew local localhost login mac macbook machine main master me mypassword
    mysecret mysql name node nobody none null opencode owner page pass passwd password password1 password123 path
    placeholder postgres postgresql private prod production profile project projects public python rabbitmq read
    redacted redis repo required root run runner sample sandbox secret secrets server service settings shared
    someone something src staging string superuser system temp test tester testing testpass testpassword tests
    testuser the tmp token tool tools trunk ubuntu undefined unknown user username users vagrant value vscode web
    work worker workspace write www you your yourname yourusername
    all and any anything are authentication authorization available bad but can changed configuration connection
    correct credential credentials current different disabled enabled encrypted environment everything expected
    expired for from generated has have important incorrect invalid its missing new not nothing old one original
    other our out override previous protected provided replaced response sensitive set that this two unchanged use
    was whatever will with wrong argument flag instead option parameter prompt requires
    """.split()
)
# What stands where a value would, in code and in documentation.
NOT_VALUES = frozenset(
    b"""
    any await bool boolean bytes const empty false function hidden include int integer masked new nil no none not
    null number object omit optional required same-origin self str string text this true undefined unset varchar yes
    """.split()
)
# What tests and examples call a key that is not one.
STAND_INS = frozenset(
    b"bogus demo development dummy example fake invalid literal local mock placeholder sample stub test your".split()
)
# Accounts that systems make, and names that examples use for anyone.
NOBODY = frozenset(
    b"""
    admin agent app author bar bot browser build builder check ci circleci codespace default dev developer docker e2e
    ec2-user email existing foo git global guest human jenkins jovyan linuxbrew me myuser name new node nobody other
    public release root runner runneradmin sandbox setup shared someone test tester testuser ubuntu user username
    vagrant vscode worker www you yourname yourusername
    """.split()
)
FILE_ENDINGS = frozenset(
    b"png jpg jpeg gif svg webp js ts tsx jsx css json py rb go md txt html service patch".split()
)
