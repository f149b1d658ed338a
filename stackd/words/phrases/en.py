"""English."""

AGENT = {
    "asks": r"""
        ^(?:shall|should|may) (?:i|we)|^(?:do you )?want me to|^(?:would|do|could|can) you
        y/n|yes/no
    """,
    "offer": r"""
        (?:want|like|need) (?:me|us) to|(?:shall|should|can|may) (?:i|we)|(?:ok|okay|alright) (?:to|if)
        ^(?:do you )?want (?:to|a|an|the|that|this|it|them)|would you like|ready (?:to|for me)
        mind if i|good to go
    """,
    "soft": r"""
        if you(?:'d| would)? (?:want|like|wish|prefer)…(?:i can|i'll|i could|i will|we can|me to)
        i (?:can|could)…if (?:you|needed|useful|helpful|that)|say the word|happy to|just say
        (?:know|me) (?:if|whether) you(?:'d| would)? (?:want|like) me to|i can (?:also|now)
        when(?:ever)? you(?:'re| are)? (?:ready|want)|ready (?:to|for) (?:commit|merge|push)
    """,
    "open": r"""
        (?:^|[,:;—–-] |(?:and|or|so|but|in|on|for|to) )(?:what|which|where|who|how|why)(?:'s)?
        ^when|(?:can|could) you|(?:do|did|have|are|were) you (?!want|like|ready|happy|ok)\w{1,20}
    """,
    "either": r"or(?! not| no\b)|versus|vs|either",
    "opinion": r"""
        prefer~|rather|your (?:call|take|thoughts|choice|pick|decision)|you think|thoughts|up to you
        which (?:one|option|approach|way|direction|path|of)|(?:select|choose|pick) (?:one|an?|from)
    """,
    "onward": r"""
        proceed|continue|go (?:on|ahead)|keep going|carry on|mov(?:e|ing) (?:on|to)|press on
        next (?:step|one|phase|task|file|part|item|batch)|the rest|remaining|(?:step|phase) \d{1,3}
    """,
    "risky": r"""
        (?<!the )(?<!this )(?<!that )(?<!each )(?<!last )(?<!before )(?<!pre-)(?:commit|merge|release)
        committing|push(?! back)|pushing|publish(?:ing)?|deploy(?:ing)?|delet(?:e|ing)|merging
        amend|rebase|squash|wipe|purge|destroy|erase|truncate|overwrite|discard|nuke|revoke|rotate
        uninstall|terminate|tear down|roll (?:back|out)|rollback|force|rm|sudo|ship|go live|prune
        (?:drop|remove|reset|clear|empty|flush|recreate|kill|close|restart|shut down)…(?:tables?|databases?|db|branch(?:es)?|files?|folders?|director(?:y|ies)|data|buckets?|volumes?|cluster|accounts?|users|records|rows|columns?|backups?|history|hard|issues?|instances?|schema|worktrees?)
        (?:open|create|submit|raise|file|cut|make) (?:(?:a|an|the|this|new|draft|separate|github|\d) ){0,3}(?:prs?|pull requests?|issues?|release|tag|commits?)
        (?:send|post|email|notify|upload)…(?:e-?mails?|customers|users|team|slack|comments?|invit~|invoices?|announcement|pypi|npm|s3|registry)
        production|prod|irreversibl~|permanently|(?:cannot|can't) be undone|destructive
        (?:run|apply) (?:the |this |these )?migrations?|terraform apply|charge|refund|purchase|pay|buy
        tag (?:it|the|this|v\d~)
    """,
    "intent": r"""
        will|i'll|would|going to|about to|plan to|ready to|next|need to|remains?|left|have to|means
    """,
    "plan": r"""
        plan|proposal|propos(?:e|ed)|approach|design|structure|outline|spec|direction|draft
    """,
    "signoff": r"""
        approve|sign(?:-| )off|(?:look|sound|feel|seem)s? (?:right|good|ok|okay|correct|reasonable|fine)
        (?:happy|ok|okay|good|fine|comfortable) with|works? for you|you agree|agreed|make sense
        (?:anything|what)…(?:adjust|change)|any (?:changes|objections|adjustments|feedback|concerns)
        before (?:i|we) (?:start|proceed|implement|begin|move|write|go|draft|continue)
        (?:with|implement|implementing|execute) (?:this|that|the) (?:plan|approach|design|structure)
        match(?:es)? (?:what you|your)|is (?:this|that) (?:ok|okay|right|correct|acceptable)
    """,
    "leave": r"""
        (?:needs?|requires?|awaiting|awaits|pending|without|(?:wait|waiting) (?:for|on)|once i have)(?: \w{1,12})? your (?:\w{1,12} )?(?:approval|permission|sign-?off|go-ahead|confirmation|consent|ok|okay|authori[sz]ation|green light|review)
        (?:needs?|requires?|awaiting|waiting for) (?:(?:an?|manual|explicit|human|admin) ){0,2}(?:approval|sign-?off|permission to)
        (?:approval|permission|confirmation|sign-?off) (?:is )?(?:required|needed)
        please (?:approve|confirm|authori[sz]e)|^(?:approve|confirm) (?:and|to|the|this|that|it|if)
        (?:once|if|when|until|after|unless) you (?:approve|confirm|sign off|agree|give (?:me )?the)
        give (?:me )?the (?:go-ahead|green light)|(?:must|has to|needs to) (?:be approved|approve)
    """,
    "need": r"""
        (?:^|please |first,? |you(?:'ll| will)? (?:must|need to|have to) )(?:log ?in(?:to)?|sign in(?:to)?|(?:re-?)?authenticate)
        i(?:'ll| will| still)? need (?:you|your|(?:a|an|the)…from you)|need from you|only you can
        (?:can't|cannot|unable to) (?:proceed|continue|go on|go further|finish)|i'm blocked|blocked (?:on|until)
        please (?:run|provide|share|paste|send|tell|select|choose|pick|specify|enter|add|set|grant|clarify|restart|reply|answer|decide|upload|install|start|open|plug|connect|unlock|enable|advise)
        (?:let me know|tell me|ping me) (?:when|once|which|what(?! you think)|where|whether|your|the)
        (?:^|and |then )(?:paste|send me|give me|reply (?:here|with))|over to you
        (?:wait|waiting|standing by) (?:for|on) (?:you|your)|awaiting your
        you(?:'ll| will)? (?:must|need to|have to)…(?:first|before i|so i can|then i)
    """,
    "courtesy": r"""
        any(?:thing)? (?:else|other|more|further)|(?:how|what) (?:else )?(?:can|may) i (?:help|do for|assist)
        (?:let me know|tell me|shout|ask) if|feel free|hope (?:this|that) helps|any questions
        (?:does|did) (?:that|this) help|what (?:would|do) you (?:like|want) to work on
    """,
    "done": r"""
        done|finished|complete|completed|is in|are in|pass(?:es|ed|ing)?|fixed|added|updated|green
        implemented|converted|migrated|ported|so far|\d{1,4} (?:of|out of) \d{1,4}
    """,
    "next": r"""
        (?:^|[,;:—–-] |(?:so|and|now|next|then|first) )(?:i'll|i will|i'm going to|i am going to|let me|let's|i'm about to|i need to|we'll|we need to) (?!know|wait|stop|leave|pause|hold|be |stay|stand|not |never|keep (?:that|this|it) in|remember|let you|report|end|call it)\w{1,20}
        ^(?:now|next),? (?:i'm |i am )?(?!nothing|everything|something)\w{2,14}ing|^(?:moving|on) (?:on )?to
        ^(?:proceeding|continuing) (?:to|with)|^i'm now \w{2,14}ing|^time to
    """,
    "later": r"""
        if|once|when|whenever|unless|until|as soon as|you|your|tomorrow|later|next time|from now on
        going forward|in (?:the )?future|say the word
    """,
    "background": r"""
        (?:running|runs|working|started|launched|continues?)…in the background
        (?:is|are) still (?:running|in progress|building|working|active)|still running
        (?:^|i'm |i am |now |still )waiting (?:for|on)|i'll wait (?:for|until)
        (?:i'll|i will)…(?:when|once|as soon as) (?:it|they|that|the(?: \w{1,12}){1,3}) (?:finish|complete|land|return|end|arrive|come|is done|are done)~
    """,
}

USER = {
    "stop": r"""
        (?:stop|pause|halt|quit)(?: (?:working|work|everything|it|this|that|continuing))?|abort|cancel
        (?:hold|hang) (?:off|on|up|it)|wait|enough|stand (?:down|by)|take a break|never ?mind|no more
        (?:leave|end|park) (?:it|this|things)(?: at that)?|(?:we're|we are|i'm|i am) (?:done|finished)
        that(?:'s| is|'ll| will) (?:enough|all|it|do|be all)|good ?night|bye|wrap (?:it )?up|forget it
        (?:don't|do not|no need to) (?:continue|proceed|go on|keep going|do anything(?: else| more)?)
    """,
    "quit": r"""
        (?:enough|done|all|it|stop|stopping) for (?:today|tonight|the day|the night)$|call it a (?:day|night)
        (?:continue|resume|finish|pick (?:it|this) (?:back )?up|carry on|the rest)(?: \w{1,8})? (?:tomorrow|later|next week|another (?:day|time))$
        ^(?:please )?stop what you(?:'re| are) doing|^(?:please )?(?:don't|do not) go any further
        ^(?:please )?(?:stop|pause|wait|hold off|hold on)(?: \w{1,8})? (?:until|till|while) i
    """,
    "go": r"""
        yes|yeah|yea|yep|yup|y|sure|ok|okay|k|continue|proceed|resume|go (?:on|ahead|for it)|go|next
        keep (?:going|working|at it|on)|carry on|do (?:it|that|so|them)|finish(?: up)?|complete|lgtm
        sounds good|approved?|move on|(?:don't|do not) stop|pick up|get on|back to work|make it so
        do the (?:rest|remaining|next)|try again|retry
    """,
    "filler": r"""
        where you (?:left off|were|stopped)|until (?:it's |it is |you're |you are )?(?:done|finished)
        for (?:now|today|tonight|a (?:moment|minute|second|sec|bit|while))|a (?:moment|minute|second|sec)
        please|pls|just|now|here|there|right|let's|lets|let us|we can|you can|can you|can we|could you
        i think|i said|thanks|thank you|ok|okay|alright|actually|no|so|well|hey|oh|and|then|great|good
        perfect|nice|cool|fine|we should|i want you to|i need you to|immediately
    """,
    "work": r"""
        with|on|to|from|the|of|all|them|it|that|this|those|your|rest|remaining|other|others|open|next
        todos?|to-dos?|tasks?|steps?|items?|work|working|plan|list|job|frames?|ones?|phase|\d{1,3}
        what(?:'s| is) left|what you (?:were doing|started)|everything|as planned|implementation
    """,
    "consult": r"""
        (?:ask|check|confirm|consult|stop|pause|wait|check-in|approval|permission)…(?:before|between|after|at) (?:(?:you )?\w{1,12} )?(?:(?:each|every) (?:\w{1,12} )?(?:step|change|phase|task|file|stage|one|edit|item|part|todo)|(?:the )?(?:steps|phases|tasks|stages))
        (?:before|between|after) (?:(?:each|every) \w{1,12}|steps|phases)…(?:ask|check (?:in|with)|confirm|wait|stop|pause|my (?:ok|approval))
        (?:ask|check with|check in with|confirm with|consult) me (?:first|before (?:you )?(?:continu|proceed|mov|go|do|start)~)
        wait for (?:my (?:ok|okay|go|go-ahead|approval|confirmation|review|sign-?off)|me to (?:confirm|approve|say))
        (?:let me|i want to|i'd like to) (?:review|approve|confirm) (?:each|every)
        (?:don't|do not|never) (?:continue|proceed|move on|go on)…(?:without|until) (?:asking|checking|my|i)
        (?:at a time|step by step)…(?:ask me|check (?:in|with me)|wait for me)
    """,
    "alone": r"""
        (?:don't|do not|dont|never|no need to|needn't|don't need to|don't have to) (?:ask|check|wait|stop|pause|confirm|consult)
        (?:stop|quit) (?:asking|checking)
    """,
    "also": r"""
        also|now|next|another|new|unrelated|separately|by the way|btw|different|switch~|forgot
        i want|i'd like|i would like|i need|can we|let's|create|add|write|build|implement
    """,
    "back": r"""
        it|that|this|these|those|them|still|again|instead|yes|no|ok|okay|sure|but|why|you|your|option
        commit|push|pr|merge~|fix|error|errors|fail~|continue|proceed|revert|same|both|did|didn't
    """,
}
