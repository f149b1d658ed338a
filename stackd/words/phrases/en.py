"""English."""

AGENT = {
    "asks": r"""
        ^(?:shall|should|may) (?:i|we)|^(?:do you )?want me to|^(?:would|do|could|can) you|y/n
        yes/no|^(?:which|what) {few}(?:do|would|should) (?:you|i|we)
        ^which (?:one|of)(?=[^.!:]{0,80}$)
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
        (?:once|when|if) you confirm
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
    """,
    "risky": r"""
        (?<!the )(?<!this )(?<!that )(?<!each )(?<!last )(?<!before )(?<!pre-)
            (?:commit|merge|release)
        committing|push(?! back| on\b)|pushing|publish(?:ing)?|deploy(?:ing)?|delet(?:e|ing)|merging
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
        globally install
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
        (?:ready|ok|okay) (?:for me )?to (?:implement|execute|build)|align~ with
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
        (?:complete|solve) the (?:captcha|login|sign-in|2fa)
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
    """,
    "step": r"""
        (?:step|phase|part|task|stage|item|milestone) (?:\d{1,3}|[a-e]|two|three|four|five)
        next (?:step|one|phase|task|file|part|item|batch|todo)|the rest|remaining
        (?:todos?|steps?|tasks?|items?) (?:are |is )?(?:left|remain~)
    """,
    "person": r"you|your|i|we|me|should|our",
    "unshared": r"""
        (?:not|n't|nothing|no) {few}{shared}|uncommitted|unpushed
        (?:didn't|did not|haven't) (?:commit|push)|no pr
    """,
    "permit": r"""
        may i|am i (?:allowed|permitted|cleared)
        (?:ok|okay|alright|all right|fine|safe) (?:if i|for me to)|^(?:is it )?(?:ok|okay|safe) to
        mind if i|(?:your|have) permission|are you sure
    """,
}

USER = {
    "stop": r"""
        (?:stop|pause|halt|quit)(?: (?:working|work|everything|it|this|that|continuing))?|abort
        cancel|(?:hold|hang) (?:off|on|up|it)|wait|enough|stand (?:down|by)|take a break|never ?mind
        no more|(?:leave|end|park) (?:it|this|things)(?: at that)?
        (?:we're|we are|i'm|i am) (?:done|finished)
        that(?:'s| is|'ll| will) (?:enough|all|it|do|be all)|good ?night|bye|wrap (?:it )?up
        forget it
        (?:don't|do not|no need to) (?:continue|proceed|go on|keep going|do anything(?: else
            | more)?)
        (?:don't|do not) (?:touch|change) anything(?: else)?|(?:it's|it is|this is) enough|stopping
        time out
    """,
    "quit": r"""
        (?:enough|(?:^|(?<=re )|(?<=m ))done|(?:that's|that is) (?:all|it)|stop|stopping)
            (?: work)? for (?:today|tonight|the day|the night)
        call it a (?:day|night)
        (?:continue|resume|finish|pick (?:it|this) (?:back )?up|carry on|the rest)
            (?: \w{1,8})? (?:tomorrow|later|next week|another (?:day|time))$
        ^(?:please )?stop what you(?:'re| are) doing|^(?:please )?(?:don't|do not) go any further
        ^(?:please )?(?:stop|pause|wait|hold off|hold on)(?: \w{1,8})? (?:until|till|while) i
        ^(?:please |let's )?(?:stop|pause|hold off)
            (?: \w{1,8})? (?:on (?:that|this|it|the rest)|and wait)
        ^(?:please )?stop (?:continuing|auto-?continuing|working on (?:this|it|that))|done for now$
    """,
    "go": r"""
        yes|yeah|yea|yep|yup|y|sure|ok|okay|k|continue|proceed|resume|go (?:on|ahead|for it)|go|next
        keep (?:going|working|at it|on)|carry on|do (?:it|that|this|so|them)|finish(?: up)?|complete
        lgtm|sounds good|approved?|move on|(?:don't|do not) stop|pick up|get on|back to work
        make it so|do the (?:rest|remaining|next)|try again|retry|(?:don't|do not) ask(?: me)?
        please do|get (?:it|them) done|wrap up the|work through|go through
        (?:start|on to|onto) (?:the )?(?:next|step|phase)|agreed|confirm(?:ed)?
    """,
    "filler": r"""
        where you (?:left off|were|stopped)
        until (?:it's |it is |you're |you are )?(?:done|finished)
        for (?:now|today|tonight|a (?:moment|minute|second|sec|bit|while))
        a (?:moment|minute|second|sec)|please|pls|just|now|here|there|right|let's|lets|let us|we can
        you can|can you|can we|could you|i think|i said|thanks|thank you|ok|okay|alright|actually|no
        so|well|hey|oh|and|then|great|good|perfect|nice|cool|fine|we should|i want you to
        i need you to|immediately|for the (?:day|night|moment|time being)|today|for me
        on (?:this|that)|a bit|all|already|go ahead and|looks good|yes|yeah|sorry|hmm|um
        that's (?:fine|good|great)|asap|i'd like you to|i would like you to|you should
    """,
    "work": r"""
        with|on|to|from|the|of|all|them|it|that|this|those|your|rest|remaining|other|others|open
        next|todos?|to-dos?|tasks?|steps?|items?|work|working|plan|list|job|frames?|ones?|phase
        \d{1,3}|what(?:'s| is) left|what you (?:were doing|started)|everything|as planned
        implementation|off|up|out|until|they|are|is|done|in|my|our|left|unfinished|pending
        outstanding|part|parts|through|stack|until {few}(?:pass~|green|works)
    """,
    "consult": r"""
        {consult}
            …(?:before|between|after|at|for|on) (?:you )?(?:\w{1,12} )?(?:each|every) {few}{step}
        {consult}…between (?:the )?{step}s
        (?:before|between|after) (?:each |every )?{step}s?…{consult}|{ask_me} first
        wait for (?:my (?:ok|okay|go|go-ahead|approval|confirmation|review|sign-?off)
            |me to (?:confirm|approve|say))
        (?:let me|i want to|i'd like to) (?:review|approve|confirm) (?:each|every)
        (?:don't|do not|never) (?:continue|proceed|move on|go on)
            …(?:without|until) (?:asking|checking|my|i)
        (?:at a time|step by step)…(?:ask me|check (?:in|with me)|wait for me)
        {ask_me} (?:before|prior to) (?:you )?(?:continu|proceed|mov|go|do|each|every|start)~
        check in (?:often|regularly|as you go)
        (?:stop|pause)…so (?:that )?i can (?:review|check|approve|look)
        (?:get|need|want) my (?:ok|approval|go-ahead|sign-?off) (?:before|first|for each)
    """,
    "alone": r"""
        (?:don't|do not|dont|never|no need to|needn't|don't need to|don't have to) (?:ask|check|wait
            |stop|pause|confirm|consult)
        (?:don't|do not) want (?:you to (?:ask|check|stop|wait)|to be asked)
        (?:stop|quit) (?:asking|checking)
    """,
    "also": r"""
        also|now|next|another|unrelated|separately|by the way|btw|forgot
        different (?:topic|thing|task|question)|new (?:task|topic)|switch~ (?:gears|topics?)
        something else|moving on
    """,
    "back": r"it|that|this|these|those|them|both",
    "reason": r"""
        ^(?:i|we)(?:'ll| will| need to| have to| want to| gotta| can|'m going to) {few}{away}
        ^(?:i'm|i am) (?:tired|off|out|leaving)|^see you|^talk (?:to you )?(?:later|soon|tomorrow)
        ^it's (?:getting )?late
    """,
    "wish": r"""
        i want|i'd like|i would like|i need|we need|can we|we should|create|add|write|build
        implement|new|set up
    """,
    "reply": r"""
        ^(?:yes|yeah|yep|no|nope|sure|but|hmm|wait|why|so|option|\d|that|it|this|is|are|did|does|was
            |what|how|do|go|continue|proceed)
        ^i (?:mean|meant|see|don't)
    """,
    "routine": r"commit|push|pr|merge|merged|rebase|branch|review|ci|tests?|lint|changelog",
    "trouble": r"""
        still|again|errors?|fail~|didn't|doesn't|not work~|wrong|broke~|instead|revert|undo
    """,
    "sequel": r"^(?:and )?then|^and",
    "query": r"""
        ^(?:what|why|how|which|where|when|who|is|are|was|did|does|has|have|should)(?=.{0,300}\?)
    """,
    "ack": r"^(?:ok|okay|k|yes|yep)\W{1,3}(?:thanks|thank you)(?=\W{0,3}$)",
    "apart": r"""
        {lead}(?:unrelated|separately)(?=[,:]| (?:question|task|topic|thing|to|but))
        {lead}(?:new|different|separate) (?:task|topic|subject)(?=[,:.])
        {lead}switching (?:gears|topics?)
    """,
}

# Parts of the phrases above, named there in braces.
PARTS = {
    "few": r"(?:[^\s,.?]{1,24} ){0,3}",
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
        update|configure|restart|unlock|renew|generate|put|fill|switch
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
