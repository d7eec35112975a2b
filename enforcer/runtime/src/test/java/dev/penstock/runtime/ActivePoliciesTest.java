package dev.penstock.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.runtime.source.ActivePolicies;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ActivePoliciesTest {
  @Test
  void aPodCountsItselfBeforeAnyIsReady() {
    var active =
        new ActivePolicies(
            List.of(), Map.of(), Map.of(), Map.of("new", 0, "shop", 3), Set.of(), null);

    assertThat(List.of("new", "unknown", "shop"))
        .map(active.podsOf()::applyAsInt)
        .containsExactly(1, 1, 3);
  }
}
