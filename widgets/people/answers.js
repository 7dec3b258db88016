import { errorBox, h, request } from "../common/dom.js";

const CHOICES = [["y", true, "✓ Same", "yes"], ["n", false, "✕ Different", "no"], ["s", null, "Not sure", "text"]];

export default {
  render({ model, el }) {
    const answer = (same) => request(model, "answer", { number: model.get("number"), same });
    const buttons = CHOICES.map(([key, same, label, colour]) =>
      h("button.ps-button", { title: `Key: ${key.toUpperCase()}`, style: `color: var(--ps-${colour})`, onclick: ({ detail }) => detail < 2 && answer(same) }, label),
    );
    const onkeydown = ({ key, repeat, ctrlKey, metaKey, altKey }) => {
      const choice = CHOICES.find(([own]) => own === key.toLowerCase());
      if (choice && !(repeat || ctrlKey || metaKey || altKey)) answer(choice[1]);
    };
    el.append(h("div.ps-answers", { onkeydown }, ...buttons), errorBox(model));
  },
};
