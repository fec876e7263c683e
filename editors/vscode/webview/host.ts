/** The line to the extension. */
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { FromView, Saved, ToView } from "../src/panel/messages";
import type { Answers, Question } from "../src/protocol";

const vscode = acquireVsCodeApi<Saved>();
export const { getState: restore, setState: save } = vscode;

export function send(message: FromView): void {
  vscode.postMessage(message);
}

export function useMessages(receive: (message: ToView) => void): void {
  useLayoutEffect(() => listen(receive), [receive]);
}

function listen(receive: (message: ToView) => void): () => void {
  const listener = (event: MessageEvent<ToView>) => receive(event.data);
  window.addEventListener("message", listener);
  return () => window.removeEventListener("message", listener);
}

export interface Answer<Asked extends Question> {
  question: Asked;
  result?: Answers[Asked["method"]] | null;
  failure?: string;
}

let lastId = 0;

/**
 * Asks the server, and again when the question or `revision` changes; an outdated question is cancelled.
 * The last answer stays until the next is there, and `waiting` says that it is to another question.
 */
export function useAnswer<Asked extends Question>(question: Asked | undefined, revision: unknown) {
  const [answer, setAnswer] = useState<Answer<Asked>>();
  const asked = JSON.stringify(question);

  useEffect(() => {
    if (!question) return setAnswer(undefined);
    const id = ++lastId;
    const stopListening = listen((message) => {
      if (message.kind === "answer" && message.id === id)
        setAnswer({ ...message, question } as Answer<Asked>);
    });
    send({ kind: "ask", id, question });
    return () => {
      stopListening();
      send({ kind: "cancel", id });
    };
  }, [asked, revision]);

  return { answer: question && answer, waiting: !!question && JSON.stringify(answer?.question) !== asked };
}
