package dev.penstock.operator.tls;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ManagedObjects;
import dev.penstock.operator.kube.ResourceCache;
import dev.penstock.operator.kube.WorkQueue;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the authorities in a Secret, their bundle in the webhook configurations, and this replica's
 * own certificate fresh. That certificate names the replica's address too, and its key is never
 * stored. Every replica does all this; conditional writes make them agree.
 */
public final class CertificateManager implements AutoCloseable {
  public static final String SECRET = "penstock-ca";

  private static final Logger LOG = LoggerFactory.getLogger(CertificateManager.class);
  private static final Duration CHECK_EVERY = Duration.ofHours(1);

  /** What this replica serves with, and what its peers are told to trust. */
  public record Current(CertifiedKey server, String bundle) {}

  private final KubernetesClient client;
  private final Clock clock;
  private final Resource<Secret> secret;
  private final String namespace;
  private final Set<String> hosts;
  private final String webhooks;
  private final List<SharedIndexInformer<?>> informers = new ArrayList<>();
  private final WorkQueue upkeep = new WorkQueue("renew", _ -> renew());
  private volatile Consumer<Current> listener = _ -> {};

  // Guarded by this.
  private CertificateAuthorities authorities = CertificateAuthorities.NONE;
  private @Nullable Current current;

  /** With {@code webhooks} empty, no webhook configuration is read or written. */
  public CertificateManager(
      KubernetesClient client, Clock clock, String namespace, Set<String> hosts, String webhooks) {
    this.client = client;
    this.clock = clock;
    this.secret = client.secrets().inNamespace(namespace).withName(SECRET);
    this.namespace = namespace;
    this.hosts = hosts;
    this.webhooks = webhooks;
  }

  /** Reads the authorities, makes or rotates them if need be, and renews what is due. */
  public synchronized Current refresh() {
    Instant now = clock.instant();
    while (ApiErrors.unless(ApiErrors.CONFLICT, () -> store(now)).isEmpty()) {
      LOG.debug("Another replica wrote the Secret first");
    }
    CertifiedKey server =
        authorities.serving(current == null ? null : current.server(), hosts, now);
    current = new Current(server, authorities.bundle());
    return current;
  }

  private CertificateAuthorities store(Instant now) {
    Secret stored = secret.get();
    CertificateAuthorities wanted = read(stored).rotated(now);
    if (stored == null || !wanted.encode().equals(stored.getData())) {
      var draft =
          stored == null
              ? new SecretBuilder().withMetadata(ManagedObjects.metadata(namespace, SECRET))
              : stored.edit();
      ManagedObjects.save(client, draft.withData(wanted.encode()).build());
    }
    authorities = wanted;
    return wanted;
  }

  /** A Secret that is lost or damaged is restored from memory, so that trust is not broken. */
  private CertificateAuthorities read(@Nullable Secret stored) {
    try {
      return stored == null ? authorities : CertificateAuthorities.decode(stored.getData());
    } catch (IllegalArgumentException e) {
      if (current == null) {
        throw new IllegalStateException(
            "Cannot read the Secret %s (%s). Delete it to start with a new authority."
                .formatted(SECRET, e.getMessage()));
      }
      LOG.warn("Restoring the Secret {}: {}", SECRET, e.getMessage());
      return authorities;
    }
  }

  /** From now on refreshes every hour and on every change, and hands each result over. */
  public synchronized void keepCurrent(Consumer<Current> listener) {
    this.listener = listener;
    watch(secret);
    if (!webhooks.isEmpty()) {
      watch(client.resources(MutatingWebhookConfiguration.class).withName(webhooks));
      watch(client.resources(ValidatingWebhookConfiguration.class).withName(webhooks));
    }
    upkeep.start();
  }

  private <T> void watch(Resource<T> object) {
    var handler =
        new ResourceEventHandler<T>() {
          @Override
          public void onAdd(T added) {
            upkeep.request("certificates");
          }

          @Override
          public void onUpdate(T before, T after) {
            onAdd(after);
          }

          @Override
          public void onDelete(T deleted, boolean finalStateUnknown) {
            onAdd(deleted);
          }
        };
    var informer = object.runnableInformer(CHECK_EVERY.toMillis());
    informers.add(
        informer.exceptionHandler(ResourceCache::retryIfStarted).addEventHandler(handler).run());
  }

  private void renew() {
    Current fresh = refresh();
    listener.accept(fresh);
    if (webhooks.isEmpty()) {
      return;
    }
    String bundle = CertificateAuthorities.base64(fresh.bundle());
    share(
        bundle,
        MutatingWebhookConfiguration.class,
        all -> all.getWebhooks().stream().map(hook -> hook.getClientConfig()));
    share(
        bundle,
        ValidatingWebhookConfiguration.class,
        all -> all.getWebhooks().stream().map(hook -> hook.getClientConfig()));
  }

  private <T extends HasMetadata> void share(
      String bundle, Class<T> type, Function<T, Stream<WebhookClientConfig>> targetsOf) {
    T stored = client.resources(type).withName(webhooks).get();
    if (stored != null && targetsOf.apply(stored).anyMatch(t -> !bundle.equals(t.getCaBundle()))) {
      targetsOf.apply(stored).forEach(target -> target.setCaBundle(bundle));
      // Whoever got there first has caused an event, and so another pass.
      ApiErrors.unless(ApiErrors.CONFLICT, () -> client.resource(stored).update());
    }
  }

  @Override
  public synchronized void close() {
    informers.forEach(SharedIndexInformer::close);
    upkeep.close();
  }
}
