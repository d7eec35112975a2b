package dev.penstock.e2e.harness;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.nio.file.Path;

/** A throwaway Kubernetes API on loopback. */
public interface ApiServer extends AutoCloseable {
  /** An administrator's, for this server alone. */
  Path kubeconfig();

  KubernetesClient client();

  /** The port that enforcers watch, and the certificate to trust there. */
  int portForPods();

  String certificate();

  /** Whether enforcers can watch it. If not, they follow their mounted ConfigMap. */
  boolean servesWatches();

  /** A token bound to the pod, for these audiences or else for the API server itself. */
  String token(Pod pod, String... audiences);

  /** As {@code kubectl apply}. */
  void apply(String namespace, String yaml);

  /** As {@code kubectl wait --for=condition=Ready}. */
  void awaitReady(String namespace, String policy);

  /** As {@code kubectl get}, for one of Penstock's resources. */
  String table(String namespace, String plural);

  @Override
  void close();
}
