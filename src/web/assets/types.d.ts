// What the page's routes give (`system/overview.rs`), and what its scripts pass to each other.

type Fields = Record<string, unknown>;
type Evidence = { source: string; basis: string; as_of: string };
type Claimed = { check?: Fields | null; verdict?: string | null };
type Said = { at: string; by: string };

type Plan = Said & Claimed & { id: string; state: string; operation: string; preview: string };
type Move = Said & Claimed & { move: string; text?: string; successor?: string; open?: boolean };
type Debate = Said & Claimed & { id: string; state: string; text: string; moves: Move[] };
type Stale = { id: string; kind: string; by: string; text: string; cause: string };
type Todo = { id: string; text: string; marks: string; depth: number };
type Happening = Said & { type: string; text: string };
type Domain = { name: string; size: string; unknown: boolean | null; evidence: Evidence | null };

interface Drift {
  kind: string;
  domain: string;
  key: string;
  detail: string;
  evidence: Evidence[];
  fields?: Fields[];
  first_seen?: string;
  action?: { operation: string; args: Fields };
}

interface View {
  version: string;
  admin: boolean;
  search: boolean;
  system: string;
  verdict: string;
  summary: string;
  counts: Record<string, number>;
  unknown: string[];
  drift: Drift[];
  domains: Domain[];
  journal: { plans: Plan[]; debates: Debate[]; todos: Todo[]; stale: Stale[]; timeline: Happening[] } | null;
}

type Records = Fields & { records: Fields[]; total?: number; next?: { arguments: Fields } };
type Hit = { domain: string; id: string; text: string; verdict?: string; stale?: boolean };
type Hits = { hits: Hit[]; skipped?: string[]; incomplete?: string; lexical_only?: string };

interface Actions {
  show(title: string, args: Fields): void;
  decide(decision: Fields, label: string, shown: unknown): void;
  signIn(problem?: string): void;
}

/** Null if it has nothing to show. It is redrawn only when its `data` has changed. */
type Section = (view: View) => { data: unknown; draw(actions: Actions): unknown } | null;
