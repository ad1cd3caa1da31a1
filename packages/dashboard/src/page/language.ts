import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Language } from "../model.ts";

/** The course sets it. The live view and the reports are in English. */
export const LanguageContext = createContext<Language>("en");

/** Picks the page's language. The type holds the Chinese to the shape of the English. */
export function useWords<T>(words: { readonly en: T; readonly zh: NoInfer<T> }): T {
  return words[useContext(LanguageContext)];
}

/** For sentences that come in English, and some of them in Chinese too. */
export function useTranslation(): (sentence: { readonly text: string; readonly zh?: string | undefined }) => string {
  const language = useContext(LanguageContext);
  return ({ text, zh }) => (language === "zh" ? (zh ?? text) : text);
}
