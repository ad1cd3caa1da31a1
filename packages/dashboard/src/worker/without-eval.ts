// zod would try to make code from text as its first schema is defined, which the page's policy forbids.
import * as z from "zod";

z.config({ jitless: true });
