/** What holds for the whole preview: its errors, and whether it is a sample or exact. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { Preview } from "../src/protocol";
import { send } from "./host";
import { Sentence } from "./words";

interface Props {
  preview: Preview;
  whole: boolean;
}

export function Banners({ preview, whole }: Props) {
  return (
    <>
      {preview.problem && preview.problem !== preview.pass?.problem && (
        <p class="banner error" role="status">
          <Sentence text={preview.problem} />
        </p>
      )}
      {preview.run_stops && (
        <p class="banner error" role="status">
          The pipeline has an error, so a run would not write these rows as they are.
        </p>
      )}
      <SampleBanner preview={preview} whole={whole} />
    </>
  );
}

function SampleBanner({ preview, whole }: Props) {
  const [asked, setAsked] = useState(whole);
  useEffect(() => setAsked(whole), [whole]);
  // Once there, the banner stays, so that the table does not jump at each pause in typing.
  const shown = useRef(false);
  shown.current ||= preview.sampled || whole;
  if (!shown.current) return null;

  function toggle(): void {
    setAsked(!asked);
    send({ kind: "whole", whole: !asked });
  }

  const [tone, text] = state(preview, asked);
  return (
    <p class={`banner ${tone}`} role="status">
      <Sentence text={text} />
      {(asked || (preview.sampled && !preview.pass)) && (
        <button type="button" class="action" onClick={toggle}>
          {asked ? "Use a sample" : "Read whole files"}
        </button>
      )}
    </p>
  );
}

function state({ sampled, pass }: Preview, askedForWhole: boolean): [tone: string, text: string] {
  if (pass?.problem) return ["warning", `Counts with * stay those of a sample, because ${pass.problem}.`];
  if (!sampled) return ["success", "Counts are exact: the whole files were read."];
  if (pass || askedForWhole) return ["info", "Counts with * are of a sample. Reading the whole files…"];
  return ["warning", "Counts with * are of a sample."];
}
