/** Whose rows these are, and the way to another tenant's. */
import type { Tenant } from "../src/protocol";
import { send } from "./host";

export function TenantBanner({ tenant }: { tenant: Tenant }) {
  return (
    <p class="banner">
      {tenant.channel ? (
        <span>
          These are the rows of the tenant <code>{tenant.channel}</code>.
        </span>
      ) : (
        <span>No tenant is picked.</span>
      )}
      <button type="button" class="link" onClick={() => send({ kind: "pickTenant" })}>
        Pick a tenant…
      </button>
    </p>
  );
}
