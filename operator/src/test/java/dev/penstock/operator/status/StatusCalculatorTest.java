package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.NOW;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.resolve;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolState;
import dev.penstock.operator.policies.PolicyResolver;
import dev.penstock.operator.policies.ResolvedPolicy;
import dev.penstock.operator.reports.AppliedPolicy;
import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.PolicyStatus.PoolStatus;
import dev.penstock.operator.status.StatusInputs.PodView;
import dev.penstock.policy.Limit;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Mode;
import dev.penstock.policy.PoolSpec;
import dev.penstock.report.Report.Sharing;
import dev.penstock.report.Report.SigningKeysProblem;
import dev.penstock.testkit.Project;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class StatusCalculatorTest {
  private static final ResolvedPolicy SHOP = resolve(resource("shop", 4, API));
  private static final PodView CURRENT = running("a", SHOP, Map.of());
  private static final PodView SILENT = new PodView("b", true, false, null, null);

  @Test
  void readyOnlyWhenEveryPodEnforcesThisGeneration() {
    PolicyStatus status = statusOf(seen(SHOP, CURRENT));

    assertThat(conditions(status))
        .containsExactly("Ready=True Enforced: Generation 4 on 1 of 1 pods");
    assertThat(status.pods()).isEqualTo("1/1");
    assertThat(status.conditions().get(0).observedGeneration()).isEqualTo(4);
    assertThat(conditions(statusOf(seen(SHOP))))
        .containsExactly("Ready=True NoPods: The selector picks no ready pod");
  }

  @Test
  void theMessageNamesEachPodThatIsNotEnforcingAndWhy() {
    var rejecting =
        new AppliedPolicy(3, null, Set.of(), "spec.x: unknown", Set.of(), Map.of(), Set.of(), null);
    PolicyStatus status =
        statusOf(
            seen(
                SHOP,
                CURRENT,
                SILENT,
                new PodView("c", false, false, null, null),
                new PodView("d", true, false, "Service web (headless)", CURRENT.applied()),
                new PodView("e", true, false, null, rejecting)));

    String message =
        "NoEnforcer: Generation 4 on 1 of 5 pods; no enforcer in c; bypassed in d (Service web"
            + " (headless)); rejected by e (spec.x: unknown); waiting for b";
    assertThat(conditions(status))
        .containsExactly("Ready=False " + message, "Reconciling=True " + message);
    assertThat(status.pods()).isEqualTo("1/5");
  }

  @Test
  void aPolicyMadeAnewWithTheSameGenerationAndLimitsWaitsForItsPods() {
    var anew = resource("shop", 4, API);
    anew.getMetadata().setUid("another");
    ((ObjectNode) anew.getSpec()).put("expiresAt", "2030-01-01T00:00:00Z");

    assertThat(conditions(statusOf(seen(resolve(anew), CURRENT))))
        .contains("Ready=False PodsLagging: Generation 4 on 0 of 1 pods; waiting for a");
  }

  @Test
  void aThousandLaggingPodsMakeAShortMessage() {
    var pods =
        IntStream.range(1000, 2000).mapToObj(i -> new PodView("p" + i, true, false, null, null));

    assertThat(conditions(statusOf(seen(SHOP, pods.toArray(PodView[]::new)))).get(0))
        .endsWith("waiting for p1000, p1001, p1002, p1003, p1004 and 995 more");
  }

  @Test
  void anInvalidPolicyIsStalledAndSaysWhatIsStillInForce() {
    var typo = List.of(resource("shop", 5, rate("api", "30m")));
    ResolvedPolicy invalid =
        PolicyResolver.resolve(typo, Map.of("shop", SHOP), Map.of()).get("shop");

    PolicyStatus status = statusOf(seen(invalid, CURRENT));

    assertThat(conditions(status))
        .containsExactly(
            "Ready=False InvalidSpec: " + invalid.problems(),
            "Stalled=True InvalidSpec: " + invalid.problems());
    assertThat(status.observedGeneration()).isEqualTo(5);
    assertThat(status.generationInForce()).isEqualTo(4);
    assertThat(status.limits()).hasSize(1);
  }

  @Test
  void whatDoesNotFitOrCannotBeWrittenIsNotReadyEvenWithNoPods() {
    var tooLarge = new ResolvedPolicy("uid", 4, SHOP.inForce().bytes(), "", null, false);
    assertThat(statusOf(seen(tooLarge)).condition("Stalled").orElseThrow().reason())
        .isEqualTo("TooLarge");

    var failed = new StatusInputs(SHOP, "exceeded quota", List.of(), Map.of(), Map.of());
    assertThat(conditions(statusOf(failed)))
        .contains(
            "Reconciling=True PublishFailed: Cannot write the ConfigMap penstock-policies:"
                + " exceeded quota");
  }

  @Test
  void whenNothingHappensNothingChangesEvenThroughTheApiServer() {
    var json = new KubernetesSerialization();
    PolicyStatus first = statusOf(seen(SHOP, CURRENT, SILENT));
    PolicyStatus stored = json.unmarshal(json.asJson(first), PolicyStatus.class);

    assertThat(StatusCalculator.of(seen(SHOP, SILENT, CURRENT), stored, -1, NOW.plusSeconds(9999)))
        .isEqualTo(stored);
    assertThat(json.unmarshal("{\"observedGeneration\":-1}", PolicyStatus.class))
        .isEqualTo(PolicyStatus.NONE);
  }

  @Test
  void aNewLeaderLeavesReadyAloneUntilPodsHaveHadTimeUnlessThePolicyChanged() {
    PolicyStatus inherited = statusOf(seen(SHOP, CURRENT));
    var awaited = new PodView("a", true, true, null, null);
    var overdue = new PodView("a", true, false, null, null);

    assertThat(StatusCalculator.of(seen(SHOP, awaited), inherited, 4, NOW)).isEqualTo(inherited);
    assertThat(StatusCalculator.of(seen(SHOP, overdue), inherited, 4, NOW).pods()).isEqualTo("0/1");
    assertThat(StatusCalculator.of(seen(SHOP, awaited), inherited, 3, NOW).pods()).isEqualTo("0/1");
  }

  @Test
  void anExpiredPolicyShowsAsDisabled() {
    var resource = resource("shop", 1, API);
    ((ObjectNode) resource.getSpec()).put("expiresAt", NOW.plusSeconds(1).toString());
    StatusInputs seen = seen(resolve(resource));

    assertThat(statusOf(seen).mode()).isEqualTo("Enforce");
    PolicyStatus later = StatusCalculator.of(seen, PolicyStatus.NONE, -1, NOW.plusSeconds(1));
    assertThat(later.mode()).isEqualTo("Disabled");
    assertThat(later.limits().get(0).mode()).isEqualTo("Disabled");
  }

  @Test
  void aLongWindowIsPointedOutUnlessEveryPodUsesTheStore() {
    ResolvedPolicy hourly =
        resolve(
            resource("shop", 1, "{name: api, rate: {scope: Cluster, total: {limit: 5, per: 1h}}}"));
    PodView shares = running("a", hourly, Map.of("api", Sharing.EVEN_SHARES));
    PodView store = running("b", hourly, Map.of("api", Sharing.STORE));

    assertThat(statusOf(seen(hourly, shares)).limits().get(0).sharing()).isEqualTo("EvenShares");
    PolicyStatus mixed = statusOf(seen(hourly, shares, store));
    assertThat(mixed.limits().get(0).sharing()).isEqualTo("Mixed");
    assertThat(mixed.condition("WindowResetsOnRollout").orElseThrow().message())
        .contains("spec.limits[0].rate.total", "penstock.dev/store-secret");
    PolicyStatus shared = statusOf(seen(hourly, store));
    assertThat(shared.limits().get(0).sharing()).isEqualTo("Store");
    assertThat(shared.conditions()).hasSize(1);
  }

  @Test
  void overflowAndUnknownCostsAreWarningsThatLeaveItReady() {
    var applied =
        new AppliedPolicy(
            4,
            null,
            CURRENT.applied().revisions(),
            null,
            Set.of("api"),
            Map.of(),
            Set.of("rows"),
            null);

    assertThat(conditions(statusOf(seen(SHOP, new PodView("a", true, false, null, applied)))))
        .containsExactly(
            "Ready=True Enforced: Generation 4 on 1 of 1 pods",
            "KeysOverflowed=True KeyTableFull: No room for more keys, so new ones share buckets in: api",
            "UnknownCosts=True NotInAnyBudget: Applications report costs that no limit knows: rows");
  }

  @Test
  void noSigningKeysMakeItNotReadyAndStaleOnesOnlyWarn() {
    String cause = "https://login.example/: it answered 503";
    String message =
        "SigningKeysUnavailable: Generation 4 on 0 of 1 pods; no signing keys in a (" + cause + ")";

    assertThat(conditionsWith(new SigningKeysProblem(true, cause)))
        .containsExactly("Ready=False " + message, "Reconciling=True " + message);
    assertThat(conditionsWith(new SigningKeysProblem(false, cause)))
        .containsExactly(
            "Ready=True Enforced: Generation 4 on 1 of 1 pods",
            "SigningKeysStale=True KeyFetchFailed: Pods use the last good keys of " + cause);
  }

  private List<String> conditionsWith(SigningKeysProblem problem) {
    var applied =
        new AppliedPolicy(
            4, null, CURRENT.applied().revisions(), null, Set.of(), Map.of(), Set.of(), problem);
    return conditions(statusOf(seen(SHOP, new PodView("a", true, false, null, applied))));
  }

  @Test
  void aPoolKeepsItsLastUsageWhileItsHoldsAreUnread() {
    ResolvedPolicy pool = resolve(resource("shop", 1, "{name: disk, pool: {maxItems: 3}}"));
    var disk = new LimitId("shop", "disk");
    var rule = (PoolSpec) pool.policy().limits().get(0).rule();
    var usage = Map.of(disk, new PoolState(rule, Mode.ENFORCE, 3, 70, disk));
    PolicyStatus read =
        statusOf(new StatusInputs(pool, null, List.of(), seen(pool).counts(), usage));

    assertThat(read.limits().get(0).pool()).isEqualTo(new PoolStatus("Paused", 3, 70));
    assertThat(StatusCalculator.of(seen(pool), read, -1, NOW)).isEqualTo(read);
  }

  @Test
  void everyReasonIsDocumented() {
    String page = Project.read("docs/reference/status.md");
    assertThat(ConditionDraft.Reason.values())
        .allMatch(reason -> page.contains("`" + reason.spelling + "`"));
  }

  private static PodView running(
      String name, ResolvedPolicy resolved, Map<String, Sharing> sharing) {
    var revisions =
        resolved.policy().limits().stream().map(Limit::revision).collect(Collectors.toSet());
    var applied =
        new AppliedPolicy(
            resolved.generation(),
            resolved.inForce().digest(),
            revisions,
            null,
            Set.of(),
            sharing,
            Set.of(),
            null);
    return new PodView(name, true, false, null, applied);
  }

  private static StatusInputs seen(ResolvedPolicy resolved, PodView... pods) {
    var totals = new PolicyTotals("shop");
    if (resolved.policy() != null) {
      totals.update(resolved.policy(), NOW);
    }
    return new StatusInputs(resolved, null, List.of(pods), totals.counts(), Map.of());
  }

  private static PolicyStatus statusOf(StatusInputs seen) {
    return StatusCalculator.of(seen, PolicyStatus.NONE, -1, NOW);
  }

  private static List<String> conditions(PolicyStatus status) {
    return status.conditions().stream()
        .map(c -> "%s=%s %s: %s".formatted(c.type(), c.status(), c.reason(), c.message()))
        .toList();
  }
}
