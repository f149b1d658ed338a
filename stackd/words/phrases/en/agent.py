"""An agent's words, in English."""

AGENT = {
    "asks": r"""
        ^(?:shall|should|may) (?:i|we)|^(?:do you )?want me to|^(?:would|do|could|can) you|y/n
        yes/no|^(?:which|what) {few}(?:do|would|should) (?:you|i|we)
        ^which (?:one|of)(?=[^.!:]{0,80}$)
        ^(?:want to|you can either)(?=:$)
    """,
    "offer": r"""
        (?:want|like|need) (?:me|us) to|(?:shall|should|can|may) (?:i|we)|would you like|mind if i
        (?:ok|okay|alright|fine) (?:to|if|for me)|ready (?:to|for)|good to go
        ^(?:do you )?want (?:to|a|an|the|that|this|it|them)
    """,
    "soft": r"""
        if you(?:'d| would)? (?:want|like|wish|prefer)…(?:i can|i'll|i could|i will|we can|me to)
        i (?:can|could)…if (?:you|needed|useful|helpful|that)|say the word
        happy to (?!help|assist|hear)\w{1,16}|just say|say so
        (?:if|whether) you(?:'d| would)? (?:want|like) me to|i can (?:also|now)|say go
        (?:if|whether) i (?:should|can|may)|if you(?:'d| would)? (?:want|like) {few}{shared}
        (?:once|when|if) you confirm|(?:know|me) whether to
        (?:know|flag|shout|say) if you(?:'d)? (?:want|like) (?:one|it|that|them)
        (?:know|tell me) if you(?:'d| would)? (?:want|like) (?:an?|to|the|this|these)
        i can…when(?:ever)? you
    """,
    "ready": r"""
        when(?:ever)? you(?:'re| are)? (?:ready|want)|when(?:ever)? you are|when ready
        ready (?:to|for) (?:commit|merge|push|review|implement|ship|deploy|publish|release|proceed)
    """,
    "open": r"""
        (?:^|(?<=[,:;—–-] )|(?:and|or|so|but|in|on|for|to) )(?:what|which|where|who|how|why)|^when
        (?:can|could) you|(?:do|did|have|are|were) you (?!want|like|ready|happy|ok)\w{1,20}
    """,
    "either": r"or(?! not| no\b)|versus|vs",
    "other": r"""
        or (?:would|do|did|should|shall|is|are|want|just|something|prefer|rather|maybe|you|i|we)
        any of (?:these|those|the)|either|one of (?:these|those)|instead|alternatively
    """,
    "spare": r"or (?:leave|keep|not|skip|stop|hold|wait|is (?:this|that|it) (?:enough|fine|good))",
    "opinion": r"""
        prefer~|rather|your (?:call|take|thoughts|choice|pick|decision)|you think|thoughts|up to you
        which (?:one|option|approach|way|direction|path|of)|(?:select|choose|pick) (?:one|an?|from)
        should we
    """,
    "option": r"""
        options?|alternatives?|(?:(?<=^\[)|(?<=^\()|^)[a-z](?=[\])])
        (?:two|three) (?:ways|paths|choices)
        (?:open|few|two|three|some|clarifying) (?:questions|decisions)|i(?:'d)? (?:lean|recommend)
    """,
    "onward": r"""
        (?:proceed|continue)(?! (?:using|to use|without|anyway))|go (?:on|ahead)|keep going|carry on
        mov(?:e|ing) (?:on|to)|(?:press|push) on|next (?:step|one|phase|task|file|part|item|batch)
        the rest|remaining|(?:step|phase) \d{1,3}|on to
    """,
    "begin": r"implement~|start|begin|execute|kick off|build (?:it|this)|go(?=\?)",
    "small": r"""
        fix|add|check|look|investigate|dig|draft|sketch|update|apply|test|write|show|explain|too
        also|as well|patch|tweak|edit
        (?:make|do) {few}(?:change|edit|fix|tweak|update)(?:e?s)?|address|tackle|adjust|polish
        trim|tidy|refactor|rename|extract|simplify|rework|rewrite|reword|document|note|record|fold
        suggest|review|read|search|trace|debug|verify|confirm|audit|profile|measure|compare|try
        (?:re-?)?run|(?:re)?build|create|generate|scaffold|wire|switch|swap|convert|port|move|split
        expand|extend|summari[sz]e|outline|list|walk|scope|plan|go with|clean (?:\w{2,5} )?up|added
        inline|bump|handle|sort|use|set (?:\w{2,5} )?up|put together|take a stab|format|lint|cover
        unused (?:import|variable|function)s?|dead code|correct|improve|optimi[sz]e|tighten|widen
        restructure|consolidate|reproduce|explore|analy[sz]e|inspect|find|work on|pick up|finish
        do (?:\S{1,40} ){1,3}next
    """,
    "risky": r"""
        (?:is|do|with|start|to) the (?:release|merge|commit)(?=[.?!]|$)
        (?<!the )(?<!this )(?<!that )(?<!each )(?<!last )(?<!before )(?<!pre-)
            (?:commit|merge|release)
        committing|push(?:ing)?(?! back| on\b(?! (?:the|a|that|this) )| past)|publish(?:ing)?
        deploy(?:ing)?|delet(?:e|ing)|merging
        amend|rebase|squash|wipe|purge|destroy|erase|truncate|overwrite|nuke|revoke|rotate|prune
        uninstall|terminate|tear (?:it )?down|roll (?:it )?(?:back|out)|rollback|rm|sudo|ship
        go live
        (?:drop|remove|reset|clear|empty|flush|recreate|kill|restart|shut down
            |discard) {few}{valuable}
        (?:open|create|submit|raise|file|cut|make|kick off|close|do) {few}{public}
        (?:send|post|email|notify|upload) {few}{outside}|(?:to|in|on|against) (?:the )?{live}
        irreversibl~|permanently|(?:cannot|can't) be undone|destructive|terraform apply|reset __hard
        (?:run|apply) {few}migrations?|refund|purchase|charge (?:the|your)|tag (?:it|the|this|v\d~)
        rewrite {few}history|file {few}(?:bug|ticket)s?|land (?:it|this|the)|cherry-pick|stash
        check (?:it|this) in|shut (?:it )?(?:off|down)
        (?:cancel|disable|suspend|ban|deactivate|turn off|stop) {few}{guarded}|make {few}public
        transfer {few}(?:funds|money|ownership)|get rid of|drop (?:it|them)
        remove (?:it all|them all|everything)|format the (?:disk|drive)|send (?:it|them)
        grant {few}access|(?<=to |ll )(?:post|submit|upload)|i (?:can )?(?:post|submit|upload|send)
        (?:want|like) {few}{shared}
        (?:reply to|comment on|resolve|approve) {few}(?:prs?|issues?|threads?|reviewers?|comments)
        (?:open|create|file|close) (?:it|them) (?:on|in|as)
        (?:against|on|to) (?:the |your )?
            (?:staging|shared|remote|real|live) (?:database|db|server|cluster|environment|data|api)
        against {few}(?:staging|database|db|cluster)|reboot|deletion|deployment|removal|dropping
        revert (?:your|all|everything)|kill (?:the|it|them|all|that)|clean up {few}{valuable}
        (?:replace|change|modify|edit) your {few}{valuable}
        (?:to|for|on) (?:all|every) {few}(?:customer|user|account|tenant|server)s?|system-wide
        globally install|(?:removing|dropping|wiping|clearing) {few}{valuable}
        cleanup {few}{valuable}
        (?:close|file|remove|merge) (?:it|them|these|those|both)(?= ?(?:\?|now|too|out\?))|deletions
        (?:open|file|create) {few}{few}(?:issues|tickets?)|close #?\d{1,6}
        kill {few}(?:pid|process)~
        (?:draft|split|stage|slice) {few}commits|(?:to|update) (?:the )?pr(?= #| description)
        (?:on|to) (?:github|gitlab|jira|slack)|up for review|check (?:these|them) in|dns records?
        (?:update|move|edit|assign|comment (?:on|to)) {few}(?:tickets?|pr|pull request)|the dns
        (?:run|trigger) {few}(?:release|deployment) (?:script|workflow|job)
        customers?'s? (?:account|data)
    """,
    "effect": r"""
        (?:deletes|removes|drops|wipes|erases|overwrites|destroys|pushes|deploys|publishes|commits)
        (?:be|get) (?:deleted|removed|dropped|lost|wiped|erased|overwritten|pushed|published)
        (?:will|would) (?:drop|remove|reset)
    """,
    "intent": r"""
        will|i'll|would|going to|about to|plan to|ready to|next|need to|remains?|left|have to|means
        i'd like to|i want to|last step|final step
    """,
    "plan": r"""
        plan|proposal|propos(?:e|ed)|approach|design|structure|outline|spec|direction|proposed_plan
    """,
    "signoff": r"""
        approve|sign(?:-| )off|(?:happy|ok|okay|good|fine|comfortable) with|works? for you|you agree
        (?:look|sound|feel|seem)s? (?:right|good|ok|okay|correct|reasonable|fine)|agreed|make sense
        (?:anything|what)…(?:adjust|change)|any (?:changes|objections|adjustments|feedback|concerns)
        before (?:i|we) (?:start|proceed|implement|begin|move|write|go|draft|continue)|^good(?=\?)
        (?:with|implement|implementing|execute) (?:this|that|the) (?:plan|approach|design|structure)
        match(?:es)? (?:what you|your)|is (?:this|that) (?:ok|okay|right|correct|acceptable)
        like to (?:adjust|change)|(?:please )?review (?:it|the plan|and)
        (?:ready|ok|okay) (?:for me )?to (?:implement|execute|build)|align~ with|good to go
    """,
    "leave": r"""
        (?:needs?|requires?|awaiting|awaits|pending|without|wait~ (?:for|on)
            |i have) {few}your {leave}
        (?<!now )(?:needs?|requires?|awaiting|waiting for) (?:an? )?(?:\w{1,9} )?
            (?:approval|sign-?off)
        (?:approval|permission|confirmation|sign-?off) (?:is )?(?:required|needed)
        please (?:approve|confirm|authori[sz]e)|^(?:approve|confirm),? (?:and|to|or)|need permission
        (?:once|if|when|until|after|unless) you (?:approve|confirm(?= (?:the|this|that|i))|sign off
            |agree|give (?:me )?the)
        give (?:me )?the (?:go-ahead|green light)|(?:must|has to|needs to) (?:be approved|approve)
        ^(?:reply|type|say) (?:yes|ok|‹\w{1,12}›) (?:to|and|if)|proposed_plan
        want to (?:confirm|check with you) before
        if (?:this|that|the plan) (?:looks|sounds) (?:good|right|ok)|(?:like|want|get) your {leave}
        on your (?:word|signal|go)
        ^(?:if|once) (?:approved|confirmed|agreed)|your go(?=\W?$| before)
        if you(?:'re| are) (?:happy|ok|okay|good|fine|on board) with…(?:i'll|i will)
        ^(?:please )?review the (?:plan|design|spec|proposal)
    """,
    "need": r"""
        {must}(?:log|sign) ?in(?:to|(?=[.!,]|$)| (?:to|first|with|at|and|again|via|using|before|on
            |so))
        {must}(?:re-?)?authenticate
        {must}{do}…(?:first(?=\W?$)|before i|so (?:that )?i can|(?:then|and) i (?:can|will))
        {must}(?:touch|tap|plug in|insert|unlock|enter) (?:your|the {few}(?:code|key|password))
        i need (?:the|an?) {few}(?:credentials|password|token|key|url|secret)|i need access
        i(?:'ll| will| still)? need (?:you|your|to know|more (?:info|detail|context)~)|only you can
        need…from you|(?:can't|cannot|unable to) (?:proceed|continue|go on|go further)|i'm blocked
        please (?:provide|share|paste|send|tell|select|choose|pick|specify|enter|grant|clarify)
        please (?:reply|answer|decide|upload|attach|plug|connect|unlock|advise|weigh in|describe)
        (?:let me know|tell me|ping me) (?:when|once|which|what(?! you think)|where|how it|your)
        (?:^|and |then )(?:paste|send me|give me|tell me|reply (?:here|with)|report back)
        over to you|(?:wait|waiting|standing by) (?:for|on) (?:you|your)|awaiting your|^your call
        you(?:'ll| will)? (?:must|need to|have to)…(?:first|before i|so i can|then i)
        please (?:test|try|check|run|click|verify|restart)
            …(?:let me know|tell me|share|report|paste|send)
        (?:^|and )(?:select|choose|pick) (?:one|an option)
        let me know if (?:this|that|it) (?:works|fixes|solves)|^you (?:must|have to) {do}
        (?:for|on) your (?:call|decision|answer|input)
        ^should (?:i|we) (?:use|assume|treat|support|rely|target|name|call|store)
        ^go ahead(?: and| —|,)|needs? (?:a|your) (?:decision|input|answer)
        until you (?:say|decide|choose|tell)|{must}re-?authori[sz]e
        (?:switch|toggle) {few}to (?:act|agent|build|code) mode|i(?:'ll| will) wait for (?:you|your)
        only you (?:know|have)|(?:don't|do not) have {few}(?:credentials|password|token|api key)
        (?:complete|solve) the (?:captcha|login|sign-in|2fa)|ball is in your court
        you're the only one
        ^(?:once|when|after) you(?:'ve| have)?…(?:tell me|let me know)
        ^(?:once|after) you (?:answer|decide|pick|choose|confirm)|^(?:say|confirm) (?:which|what)
        ^(?:send|share|provide|pick|choose|answer)…(?:and|then) i(?:'ll| will| can)
        (?:and|then) (?:let me know|tell me) (?:how|whether|the)|i'd need your
        ^(?:re)?(?:connect|unlock|start|restart|enable|grant)…and i(?:'ll| will) (?:retry|continue)
        ^please (?:set|add|export|install|enable)…(?:and|then) (?:re-?run|retry|try again)
    """,
    "act": r"""
        (?:^|please |now |then |just )(?:re-?)?
            (?:run|try|test|restart|reload|refresh|open|click|go to)
        (?:^|please |now |then )
            (?:send|select|choose|pick|check|verify|confirm|set|enter|start|share)
        please|you(?:'ll| will)? (?:must|need to|have to)|give it a (?:try|go|shot)|try again
        (?<!let me )(?:let me know|tell me|see|check) (?:if|whether) (?:it|this|that|the)|send me
        tell me|manual(?:ly)? (?:test|verif)~|(?:once|when|after) you(?:'ve)?|blocked|expired
        i need(?! to)|(?<=, )(?:try|run|test|visit)|^(?:visit|assign|install|add|try)|go ahead and
    """,
    "courtesy": r"""
        any(?:thing)? (?:else|other|more|further)|feel free|hope (?:this|that) helps|any questions
        (?:how|what) (?:else )?(?:can|may) i (?:help|do for|assist)|(?:does|did) (?:that|this) help
        (?:let me know|tell me|shout|ask) if (?:you|there|any~|something)
        what (?:would you like to|do you want to|are we|shall we) work~ on
    """,
    "done": r"""
        done|finished|complete|completed|is in|are in|pass(?:es|ed|ing)?|fixed|added|updated|green
        implemented|converted|migrated|ported|so far|\d{1,4} (?:of|out of) \d{1,4}|committed
        wrapped up|written|works|^i(?:'ve| have)? (?:\w{2,14}ed|wrote|written|made|built|did)
    """,
    "next": r"""
        (?:^|(?<=[,;:—–-] )|(?:so|now|next|first) ){i_will} (?!{idle})\w{1,20}
        ^(?:now|next),? (?:i'm |i am )?(?!nothing|everything|something)\w{2,14}ing
        ^(?:proceeding|continuing|moving on|moving|on) (?:to|with)|^i'm now \w{2,14}ing|^time to
        ^now for
        ^(?!nothing|everything|something|working|stopping|pausing|waiting)\w{2,14}ing (?:the|it
            |them) {few}now(?=\W?$)
        (?<=, )moving on
    """,
    "later": r"""
        (?<!see )(?<!check )if|you|your|future|regardless|after (?:we|it|the|this)|once|when
        whenever|unless|until|as soon as|tomorrow|later|next time|from now on|going forward
        in (?:the )?future|say the word
    """,
    "background": r"""
        (?:is|are|'s|still|now) (?:running|working|building)…in the background
        ^running in the background|(?:started|launched|kicked off)…in the background
        still (?:running|in progress|building)|(?:^|i'm |i am |now |still )waiting (?:for|on)
        i'll wait (?:for|until)
        i(?:'ll| will)…(?:when|once|as soon as) {few}(?:finish|complete|land|return|arrive|done)~
    """,
    "vague": r"""
        (?:do|run|apply) (?:that|it|this|so|them|these|those)|go ahead
        (?:proceed|continue|shall i|go on|going|carry on|move on)(?=\?| or )
        (?:handle|tackle|make|take care of) (?:all )?(?:these|those|them)|to go(?=\?)
    """,
    "resume": r"continue|keep going|carry on|go on|^next",
    "step": r"""
        (?:step|phase|part|task|stage|item|milestone) (?:\d{1,3}|[a-e]|two|three|four|five)
        next (?:step|one|phase|task|file|part|item|batch|todo)|the rest|remaining
        (?:todos?|steps?|tasks?|items?) (?:are |is )?(?:left|remain~)
    """,
    "person": r"you|your|i|we|me|should|our",
    "unshared": r"""
        (?:not|n't|nothing|no) {few}{shared}|uncommitted|unpushed
        (?:didn't|did not|haven't) (?:commit|push)|no pr|no commits?
    """,
    "permit": r"""
        may i|am i (?:allowed|permitted|cleared)
        (?:ok|okay|alright|all right|fine|safe) (?:if i|for me to)|^(?:is it )?(?:ok|okay|safe) to
        mind if i|(?:your|have) permission|are you sure
    """,
}
