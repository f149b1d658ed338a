"""Parts of the English phrases, named there in braces."""

PARTS = {
    "few": r"(?:[^\s,.?]{1,24} ){0,3}",
    "go_on": r"""
        continue|proceed|resume|keep (?:going|working|trying|at it|on)|carry on
        (?:don't|do not) stop
        try (?:it |that )?(?:again|once more)|(?:get )?back to work
    """,
    "valuable": r"""
        tables?|databases?|db|branch(?:es)?|files?|folders?|director(?:y|ies)|data|buckets?|volumes?
        cluster|accounts?|users|records|rows|columns?|backups?|history|instances?|schema|worktrees?
        (?:your|local|uncommitted) changes|stash|‹\w{1,40}_(?=›)|uploads|logs
    """,
    "public": r"prs?|pull requests?|issues?|release|tag|commits?",
    "outside": r"""
        e-?mails?|customers|users|slack|invit~|invoices?|announcement|pypi|npm|s3|registry
        newsletter
    """,
    "live": r"production|prod|live (?:site|server|database|cluster|system)",
    "leave": r"""
        (?:explicit |final )?(?:approval|permission|sign-?off|go-ahead|confirmation|consent)|ok|okay
        authori[sz]ation|green light|review
    """,
    "i_will": r"i'll|i will|i(?:'m| am) (?:going|about) to|let me|let's|(?:i|we) need to|we'll",
    "idle": r"""
        know|wait|stop|leave|pause|hold|be |stay|stand|not |never|keep|get (?:pinged|notified)|only
        answer|remember|let you|report|end|call it|need|avoid
    """,
    "must": r"^|please |first,? |you(?:'ll| will)? (?:must|need to|have to)",
    "do": r"""
        add|set|run|install|enter|create|start|grant|open|connect|enable|export|accept|provide|give
        update|configure|restart|unlock|renew|generate|put|fill|switch|go to
    """,
    "guarded": r"""
        subscriptions?|accounts?|users?|orders?|auth~|2fa|firewall|backups?|protection|encryption
        instances?
    """,
    "consult": r"""
        ask(?! (?:the|for (?:a|the)))|check(?: back)?[ -]in|(?:check|confirm) with me|consult me
        wait for me|my (?:ok|approval|permission)
        (?:^|(?<=and )|(?<=please )|(?<=, ))(?:stop|pause|wait|confirm)
            (?= (?:and|after|before|between|at))
    """,
    "step": r"step|change|phase|task|file|stage|one|edit|item|part|todo",
    "shared": r"""
        pushed|committed|merged|published|deployed|released|posted|deleted|filed|submitted|sent
        tagged
    """,
    "away": r"take|go|leave|think|review|look|check|test|sleep|handle|finish|do|back|talk|continue",
    "ask_me": r"""
        (?:ask|check with|check in with|confirm with|consult) me|(?:^|(?<=always |please ))ask
    """,
    "lead": r"^(?:\w{1,8}[,.]? ){0,2}",
}
