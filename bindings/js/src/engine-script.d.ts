/**
 * engine.ts as one script, which defines `imfkit.serve`. A worker that starts from this text needs no
 * bundler's help, no file of the page's own origin, and no network. The build writes it.
 */
export declare const engineScript: string;
