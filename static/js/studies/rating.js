import { pageSettings } from "../editor/dom.js";
import { Store } from "../editor/store.js";
import { Rater } from "./rater.js";

const settings = pageSettings();
const store = new Store(settings);
store.addEventListener("done", () => location.assign(settings.nextUrl));
new Rater(store, { submit: () => store.submit() }).start();
