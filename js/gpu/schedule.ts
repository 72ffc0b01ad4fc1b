// The GPU's part of one run, as `core/gpu/schedule.cpp` writes it. Buffers are numbered, and
// sizes and offsets are in bytes.

/** The part of a buffer that one binding shows. */
export interface Window {
  buffer: number;
  offset: number;
  size: number;
  isWritten: boolean;
}

export interface Dispatch {
  shader: number;
  uniforms: number[];
  windows: Window[];
  groups: [x: number, y: number];
}

export interface Upload {
  buffer: number;
  /** How far into the storage the engine's address for the buffer is. */
  offset: number;
}

/** Consecutive GPU steps, which go in one submit. */
export interface Segment {
  firstStep: number;
  endStep: number;
  uploads: Upload[];
  dispatches: Dispatch[];
  downloads: number[];
}

/** A result that the CPU writes once the GPU has had a turn. */
export interface LateResult {
  buffer: number;
  dtype: 'f16' | 'bf16' | 'f32' | 'f64';
}

export interface Schedule {
  /** Each buffer's storage id, or 0 for a temporary of this run. */
  storages: number[];
  sizes: number[];
  shaders: string[];
  segments: Segment[];
  lateResults: LateResult[];
}
