import { errorBox } from "./dom.js";
import { guardPage } from "./guards.js";

guardPage();

export default { render: ({ model, el }) => el.append(errorBox(model)) };
