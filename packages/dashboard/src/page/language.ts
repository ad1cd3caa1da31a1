import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Language } from "../model.ts";

/** The page's language. Only the course sets it: the live view and the reports are in English. */
export const LanguageContext = createContext<Language>("en");

/** Picks the words in the page's language. The type makes sure that the Chinese has the same shape as the English. */
export function useWords<T>(words: { readonly en: T; readonly zh: NoInfer<T> }): T {
  return words[useContext(LanguageContext)];
}

/** Returns a function that gives a sentence in the page's language, or in English if it has no translation. */
export function useTranslation(): (sentence: { readonly text: string; readonly zh?: string | undefined }) => string {
  const language = useContext(LanguageContext);
  return ({ text, zh }) => (language === "zh" ? (zh ?? text) : text);
}
