// The parts of events that an adapter fills in. The session adds the rest.

import type {
  BaseEvent,
  Event,
  ModelFinished,
  SessionOpened,
  StepFinished,
  TurnEnded,
} from "./protocol.ts"

export type Addressed = Event & BaseEvent
export type Fork = Pick<SessionOpened, "fork_of" | "fork_at">
export type Opening = Pick<SessionOpened, "title" | "parent"> & Fork
export type Step = Omit<StepFinished, "type" | "read_only" | "files">
export type ToolKind = Step["tool"]
export type Turn = Omit<TurnEnded, "type" | "files" | "changed" | "saved">
export type Usage = Omit<ModelFinished, "type">

/** A tool call that is yet to run. */
export type Intent = Required<Pick<Step, "tool" | "input">>
