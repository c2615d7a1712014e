// Loaded into the timed process. The system's own count would include the npm that it starts.
process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)));
