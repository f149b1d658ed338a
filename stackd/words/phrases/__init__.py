"""Phrase books, one for each language and `more` for several, matched against lower-case text.

A value holds regular expressions, one or more on a line; an indented line continues the one above.
`~` stands for a word's ending, `…` for a few words, and `{name}` for an entry of the book's
`PARTS`. Only English needs every cue. The shipped weights rest on these books: retrain
after a change.

`AGENT`, matched against one sentence of the agent's:

- `asks`: a question, even with no question mark
- `offer`: asks whether the agent should do something
- `permit`: asks whether it is allowed to
- `soft`: offers it without asking
- `ready`: says that something is ready when the user is
- `open`: asks for a fact
- `either`: names alternatives
- `other`, `spare`: the alternative is another course, or is just to leave it
- `option`: lists or recommends options
- `person`: speaks of "you" or "I", as a rhetorical question does not
- `opinion`: asks for a preference
- `onward`: going on with the work
- `resume`: going on with work that has begun, as "continue" says and "proceed" does not
- `step`: names the next step by its place
- `vague`: leaves what is to be done to the sentences before
- `begin`, `small`: starting on a larger piece of work, or an act known to be local
- `effect`: says that something destroys or publishes
- `risky`: an act that is hard to undo, or that others will see
- `unshared`: says that work is not yet committed or pushed
- `intent`: says what is about to be done
- `plan`: a proposal
- `signoff`: asks whether something is acceptable
- `leave`: says that the user's permission is needed
- `need`: says that the user must act or answer
- `act`: suggests that the user do something
- `courtesy`: a polite ending that needs no answer
- `done`: reports finished work
- `next`: announces the agent's own next step
- `later`: makes that step depend on something
- `background`: says that work is still running

`USER`, matched against a clause of the user's:

- `stop`, `go`: the whole clause, apart from `filler`, says to stop or to go on
- `wait`: says to stop only if no more work follows, as "hold on" does
- `halt`, `resume`: at the start of a clause, says to stop or to go on, whatever follows
- `work`: what may follow "go on" without being a new task
- `reason`: why the user is stopping
- `sequel`, `query`, `ack`: says what comes afterwards, asks, or only thanks
- `polite`, `later`: makes a question an order, or puts an order off
- `quit`: says to stop, whatever else the clause holds
- `consult`: asks to be consulted between steps
- `alone`: asks not to be
- `apart`: says outright that this is another task
- `also`, `wish`: opens another subject, or asks for something new
- `reply`, `back`, `routine`, `trouble`: answers, refers back, finishes off, or reports a fault
"""
