"""One phrase book for each language, matched against lower-case text.

A value holds regular expressions, one or more on a line. `~` stands for a word's ending, and `…`
for a few words.

`AGENT`, matched against one sentence of the agent's:

- `asks`: a question, even with no question mark
- `offer`: asks whether the agent should do something
- `soft`: offers it without asking
- `open`: asks for a fact
- `either`: names alternatives
- `opinion`: asks for a preference
- `onward`: going on with the work
- `risky`: an act that is hard to undo, or that others will see
- `intent`: says what is about to be done
- `plan`: a proposal
- `signoff`: asks whether something is acceptable
- `leave`: says that the user's permission is needed
- `need`: says that the user must act or answer
- `courtesy`: a polite ending that needs no answer
- `done`: reports finished work
- `next`: announces the agent's own next step
- `later`: makes that step depend on something
- `background`: says that work is still running

`USER`, matched against a clause of the user's:

- `stop`, `go`: the whole clause, apart from `filler`, says to stop or to go on
- `quit`: says to stop, whatever else the clause holds
- `consult`: asks to be consulted between steps
- `alone`: asks not to be
- `also`, `back`: opens another subject, or refers to the last one
"""
