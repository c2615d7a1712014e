// Stands in for the `debug` package. Under DEBUG=*, simple-git would print the whole environment and git's config.

/** @param {string} namespace */
function debug(namespace) {
  return Object.assign(() => {}, { namespace, extend: debug });
}

module.exports = Object.assign(debug, { formatters: {} });
