export default {
  render({ model, el }) {
    el.append(errorBox(model));
  },
};
