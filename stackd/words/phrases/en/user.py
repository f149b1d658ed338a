"""A user's words, in English."""

USER = {
    "stop": r"""
        (?:stop|pause|halt|quit)(?: (?:working|work|everything|it|this|that|continuing))?|abort
        cancel|enough|stand (?:down|by)|take a break|(?:that's|that is|it's|it is|this is) enough
        (?:don't|do not|no need to) (?:continue|proceed|go on|keep going|do anything (?:else|more))
    """,
    "wait": r"""
        (?:hold|hang) (?:off|on|up|it)|wait|never ?mind|no more|forget it|stopping|time out
        (?:leave|end|park) (?:it|this|things)(?: at that)?
        (?:we're|we are|i'm|i am) (?:done|finished)
        that(?:'s| is|'ll| will) (?:enough|all|it|do|be all)|good ?night|bye|wrap (?:it )?up
        (?:don't|do not|no need to) do anything|(?:don't|do not) (?:touch|change) anything(?: else)?
    """,
    "halt": r"""
        stop (?:working on|what(?:ever)? you(?:'re| are) doing)
        stop (?:all |the |your |this )?work(?=$| (?:on|and|now)\b)
        stop (?:this|the current|your) task
        (?:stop|abort)(?: (?:it|now|please|right there))?
            (?= (?:that's|that is|this is|it's|you're|you
            |i|i'm|why|what
            |wrong|don't|do not|before you|(?:and|&) (?!(?:re)?start|remove|delete|disable
            |resume|play|pause|go\W*(?:$|traffic))\w+)\b)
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
    "resume": r"""
        {go_on}(?=\W*$| (?:until|till|where|but|and|please|now|then|anyway|as|if|so|unless)\b)
        {go_on}(?= (?:with|without|on|to|from|at|in|by|after|for|the|this|that|it|your|my|our
            |what|work|step|task|phase|\w+ing)\b)
            (?! {few}(?:is|does|doesn't|fails|should|button|link)\b)
        (?:go ahead|go on|retry|do it|go for it)
            (?=\W*$| (?:with|without|but|using|until|anyway)\b)
        go on (?:and|from|to the next)|retry (?:it|that)
        pick (?:it |this )?(?:back )?up (?:where|from)
        keep (?:fixing|debugging|iterating)
        (?:do|finish) (?:the (?:rest|remaining)|what you started)
        finish (?:it|up|the (?:job|task|work))(?! \w+ (?:is|does)\b)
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
        whoa|woah|ugh|omg|argh|nope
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
    "polite": r"(?:can|could) you|please",
    "later": r"(?:tomorrow|later|next week|another (?:day|time))$",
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
