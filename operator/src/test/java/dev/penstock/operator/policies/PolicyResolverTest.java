package dev.penstock.operator.policies;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.rate;
import static dev.penstock.operator.Fixtures.resolve;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.PolicyStatus;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Rate;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Reading;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PolicyResolverTest {
  private static final ThrottlePolicy GOOD = resource("shop", 1, API);
  private static final ThrottlePolicy TYPO = resource("shop", 2, rate("api", "30m"));

  @Test
  void anEntryHoldsWhatTheUserSetAndNothingElse() {
    ThrottlePolicy labelled = resource("shop", 1, API);
    labelled.getMetadata().setLabels(Map.of("team", "a"));

    assertThat(resolve(labelled).inForce().json())
        .isEqualTo(
            """
            {"apiVersion":"penstock.dev/v1alpha1","kind":"ThrottlePolicy",\
            "metadata":{"name":"shop","uid":"uid-shop","generation":1},\
            "spec":{"selector":{"matchLabels":{"app":"shop"}},"limits":[{"name":"api",\
            "key":[{"header":"X-Key"}],"rate":{"scope":"Pod","perKey":{"limit":10,"per":"1s"}}}]}}""");
  }

  @Test
  void weightsSurviveTheTripThroughFloatingPoint() {
    String budget =
        "{name: b, budget: {scope: Pod, total: {limit: 1, per: 1s},"
            + " cost: {requestBytes: 0.000000001, responseBytes: 12345678.5}}}";

    var rule = (Budget) resolve(resource("shop", 1, budget)).policy().limits().get(0).rule();

    assertThat(rule.cost().requestBytes()).isEqualByComparingTo("0.000000001");
    assertThat(rule.cost().responseBytes()).isEqualByComparingTo("12345678.5");
  }

  @Test
  void anInvalidEditLeavesTheLastGoodVersionAndOtherPoliciesAlone() {
    var before = PolicyResolver.resolve(List.of(GOOD), Map.of(), Map.of());

    var after = PolicyResolver.resolve(List.of(TYPO, resource("other", 1, API)), before, Map.of());

    assertThat(after.get("shop").policy().generation()).isEqualTo(1);
    assertThat(after.get("shop").problems()).contains("spec.limits[0].rate.perKey.limit", "30M");
    assertThat(after.get("other").policy()).isNotNull();
  }

  @Test
  void aNewLeaderFindsTheLastGoodVersionInTheConfigMap() {
    var published = Map.of("shop", resolve(GOOD).inForce().json());

    assertThat(PolicyResolver.resolve(List.of(TYPO), Map.of(), published).get("shop").inForce())
        .extracting(ResolvedPolicy.Version::json)
        .isEqualTo(published.get("shop"));
  }

  @Test
  void aLastGoodVersionThatIsLostIsNotTakenForADeletionByAnyLaterLeader() {
    ThrottlePolicy stalled = resource("shop", 2, rate("api", "30m"));
    stalled.setStatus(new PolicyStatus(2, 1L, null, null, 0, 0, List.of(), List.of()));

    String entry = resolve(stalled).entry();

    assertThat(PolicyReader.read("", entry)).noneMatch(Reading.Valid.class::isInstance);
    assertThat(
            PolicyResolver.resolve(List.of(TYPO), Map.of(), Map.of("shop", entry))
                .get("shop")
                .entry())
        .isEqualTo(entry);
    assertThat(resolve(TYPO).entry()).isNull();
  }

  @Test
  void memoryIsTrustedOverAConfigMapThatSomeoneEdited() {
    var before = PolicyResolver.resolve(List.of(GOOD), Map.of(), Map.of());
    var edited = Map.of("shop", resolve(resource("shop", 1, rate("api", "999"))).inForce().json());

    assertThat(PolicyResolver.resolve(List.of(TYPO), before, edited).get("shop").inForce())
        .isEqualTo(before.get("shop").inForce());
  }

  @Test
  void aPolicyThatIsMadeAgainInheritsNothing() {
    var before = PolicyResolver.resolve(List.of(GOOD), Map.of(), Map.of());
    ThrottlePolicy again = resource("shop", 1, rate("api", "30m"));
    again.getMetadata().setUid("another");

    var after =
        PolicyResolver.resolve(
            List.of(again), before, Map.of("shop", before.get("shop").inForce().json()));

    assertThat(after.get("shop").inForce()).isNull();
  }

  @Test
  void whatDoesNotFitWaitsUntilThereIsSpaceAndDisplacesNothing() {
    var first =
        PolicyResolver.resolve(List.of(large("b", 1, 6000), large("c", 1, 10)), Map.of(), Map.of());
    var all = List.of(large("a", 1, 5000), large("b", 1, 6000), large("c", 2, 5000), GOOD);

    var full = PolicyResolver.resolve(all, first, Map.of());

    assertThat(full.get("a").isTooLarge()).isTrue();
    assertThat(full.get("a").inForce()).isNull();
    assertThat(full.get("b").isTooLarge()).isFalse();
    assertThat(full.get("c").isTooLarge()).isTrue();
    assertThat(full.get("c").policy().generation()).isEqualTo(1);
    assertThat(full.get("shop").isTooLarge()).isFalse();

    var roomy =
        PolicyResolver.resolve(List.of(all.get(0), large("b", 2, 10), all.get(2)), full, Map.of());
    assertThat(roomy.values()).noneMatch(ResolvedPolicy::isTooLarge);
  }

  @Test
  void overridesAreKeptOnlyAsText() {
    var version = resolve(large("a", 1, 5000)).inForce();

    assertThat(((Rate) version.policy().limits().getFirst().rule()).buckets().overrides())
        .isEmpty();
    assertThat(version.json()).contains("k%096d".formatted(4999));
  }

  /** About 100 bytes a key. */
  private static ThrottlePolicy large(String name, long generation, int keys) {
    String list =
        IntStream.range(0, keys).mapToObj("k%096d"::formatted).collect(Collectors.joining(","));
    return resource(
        name,
        generation,
        "{name: api, key: [{header: X-Key}], rate: {scope: Pod,"
            + " overrides: [{limit: 1, per: 1s, keys: ["
            + list
            + "]}]}}");
  }
}
