package dev.penstock.operator.status;

import static dev.penstock.operator.Fixtures.API;
import static dev.penstock.operator.Fixtures.resource;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.ThrottlePolicy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PolicyEventSourceTest {
  @Test
  void everyChangeButOneOfStatusIsPublished() {
    List<String> published = new ArrayList<>();
    var events = new PolicyEventSource(published::add);
    ThrottlePolicy first = resource("shop", 1, API);
    ThrottlePolicy madeAnew = resource("shop", 1, API);
    madeAnew.getMetadata().setUid("another");

    events.onResourceUpdated(resource("shop", 1, API), first);
    assertThat(published).isEmpty();

    events.onResourceCreated(first);
    events.onResourceUpdated(resource("shop", 2, API), first);
    // As a new list shows a deletion and a creation that the watch missed.
    events.onResourceUpdated(madeAnew, first);
    events.onResourceDeleted(madeAnew);
    assertThat(published).containsExactly("ns", "ns", "ns", "ns");
  }
}
