// Preloaded into a timed command: reports its peak resident size, in kB, on file descriptor 3.
const { readFileSync, writeSync } = require('node:fs');

// On Linux, `maxRSS` starts at the size of the parent, which would count the benchmark itself.
const peak = () =>
  process.platform === 'linux'
    ? /^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))[1]
    : String(process.resourceUsage().maxRSS);

process.on('exit', () => writeSync(3, peak()));
