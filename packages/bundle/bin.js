#!/usr/bin/env node
// npm links a command only if its file is there at install, which is before the build.
import './dist/main.js';
