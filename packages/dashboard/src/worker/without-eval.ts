// By default zod compiles code from text when its first schema is defined, which the page's security policy forbids.
import * as z from "zod";

z.config({ jitless: true });
