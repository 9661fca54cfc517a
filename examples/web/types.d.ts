// What the page needs from backend.js. This folder's backend runs models in WebAssembly, and `imf serve` has its own.

export interface Choice {
  name: string;
  /** A name or a URL stands in the page's address, and so outlasts a reload. */
  source: string | File;
  sample?: string;
  /** The digest tells a model from an earlier model of the same name. */
  digest?: string;
}

export interface Work {
  signal: AbortSignal;
  onProgress(fraction: number): void;
}

export interface Span {
  text: string;
  source: string;
  confidence: number;
}

export interface Answer {
  spans: Span[];
  truncated: boolean;
  loops: boolean;
}

export interface OpenModel {
  task: string;
  sourceScript: string;
  target: string;
  status: string;
  answer(text: string, work: Work): Promise<Answer>;
  close(): void;
}

export interface Backend {
  /** Tells the user where their text goes. */
  where: string;
  takesZips: boolean;
  /** It throws an error named "KeyError" if it needs a key that it has not been given. */
  list(key: string): Promise<Choice[]>;
  open(choice: Choice, work: Work): Promise<OpenModel>;
}
