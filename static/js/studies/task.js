import { pageSettings } from "../editor/dom.js";
import { Editor } from "../editor/editor.js";
import { Store } from "../editor/store.js";
import { KINDS } from "./kinds.js";

const settings = pageSettings();
const store = new Store(settings);

function submit({ waiting }) {
  if (!waiting.length) store.submit();
}

new Editor(store, { ...settings, ...KINDS[settings.kind], submit }).start();
