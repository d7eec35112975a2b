package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.resources.ThrottlePolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PolicyEventSourceTest {
  @Test
  void everyChangeButOneOfStatusIsPublished() {
    List<String> published = new ArrayList<>();
    var events =
        new PolicyEventSource(
            new WatchScope(null, Set.of()), new NamespaceBudget(1 << 30), published::add);
    ThrottlePolicy first = resource("shop", 1, API);
    ThrottlePolicy madeAnew = resource("shop", 1, API);
    madeAnew.getMetadata().setUid("another");

    events.changed("ns", first, resource("shop", 1, API));
    assertThat(published).isEmpty();

    events.changed("ns", null, first);
    events.changed("ns", first, resource("shop", 2, API));
    // As a new list shows a deletion and a creation that the watch missed.
    events.changed("ns", first, madeAnew);
    events.changed("ns", madeAnew, null);
    assertThat(published).containsExactly("ns", "ns", "ns", "ns");
  }
}
