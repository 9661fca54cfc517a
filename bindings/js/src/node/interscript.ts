import "./host.js";

export * from "../interscript.js";
