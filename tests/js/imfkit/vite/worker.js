import { imf } from "imfkit/interscript";

imf.IMFModel.load("/model.zip")
  .then((model) => model.translate("Αθήνα"), String)
  .then(postMessage);
