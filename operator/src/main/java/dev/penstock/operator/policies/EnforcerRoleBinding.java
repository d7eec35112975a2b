package dev.penstock.operator.policies;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.ManagedObjects;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.ResourceCache;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.fabric8.kubernetes.api.model.rbac.RoleBindingBuilder;
import io.fabric8.kubernetes.api.model.rbac.RoleRef;
import io.fabric8.kubernetes.api.model.rbac.Subject;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.List;
import java.util.function.Supplier;

/**
 * Lets a namespace's pods watch its ConfigMap. The binding names all of its ServiceAccounts, so
 * that a starting pod never waits for it; any of those pods could mount the ConfigMap anyway.
 */
public record EnforcerRoleBinding(
    KubernetesClient client,
    ResourceCache<RoleBinding> bindings,
    String clusterRole,
    ApiWriter writer) {
  public static final String BINDING = "penstock-enforcer";

  private static final String RBAC = "rbac.authorization.k8s.io";

  public void grant(String namespace) {
    var role = new RoleRef(RBAC, "ClusterRole", clusterRole);
    var subjects = List.of(new Subject(RBAC, "Group", "system:serviceaccounts:" + namespace, null));
    RoleBinding stored = bindings.get(namespace, BINDING);
    if (stored != null && !role.equals(stored.getRoleRef())) {
      // A binding's role cannot change. Its deletion causes another pass, which makes it anew.
      write(namespace, () -> client.resource(stored).delete());
    } else if (stored == null || !subjects.equals(stored.getSubjects())) {
      ObjectMeta metadata =
          stored == null ? ManagedObjects.metadata(namespace, BINDING) : stored.getMetadata();
      var next =
          new RoleBindingBuilder().withMetadata(metadata).withRoleRef(role).withSubjects(subjects);
      write(namespace, () -> ManagedObjects.save(client, next.build()));
    }
  }

  private void write(String namespace, Supplier<?> call) {
    writer.writeUnless(ApiErrors.CONFLICT, OperatorMetrics.Write.ROLEBINDING, namespace, call);
  }
}
