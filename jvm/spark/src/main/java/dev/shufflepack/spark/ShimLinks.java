package dev.shufflepack.spark;

import static dev.shufflepack.spark.Bytecode.instructions;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * Finds out at once whether the shim and a release of RAPIDS fit together. The JVM would tell only
 * at each first call, with half a shuffle written. It reads class files, and so loads nothing.
 */
final class ShimLinks {
  private final Rapids rapids;
  private final Map<String, Optional<ClassNode>> classes = new HashMap<>();

  private ShimLinks(Rapids rapids) {
    this.rapids = rapids;
  }

  /** Throws unless all is there that the shim uses of RAPIDS, and the changed classes of it. */
  static void require(Rapids rapids, List<ClassNode> shim, Collection<ClassNode> changed) {
    ShimLinks links = new ShimLinks(rapids);
    shim.forEach(type -> links.classes.put(type.name, Optional.of(type)));
    shim.forEach(type -> links.requireUses(type, ShimLinks::isOfRapidsOrCudf));
    Predicate<String> isOfShim = owner -> shim.stream().anyMatch(type -> type.name.equals(owner));
    changed.forEach(type -> links.requireUses(type, isOfShim));
  }

  private void requireUses(ClassNode user, Predicate<String> owners) {
    instructions(user.methods, MethodInsnNode.class)
        .filter(call -> owners.test(call.owner))
        .forEach(call -> requireMember(call.owner, call.name, call.desc));
    instructions(user.methods, FieldInsnNode.class)
        .filter(access -> owners.test(access.owner))
        .forEach(access -> requireMember(access.owner, access.name, access.desc));
  }

  private void requireMember(String owner, String name, String descriptor) {
    if (!has(owner, name, descriptor)) {
      String member = owner.substring(owner.lastIndexOf('/') + 1) + "." + name + descriptor;
      throw rapids.refusal("it and shufflepack differ on " + member, null);
    }
  }

  private boolean has(String owner, String name, String descriptor) {
    ClassNode type =
        classes
            .computeIfAbsent(owner, it -> rapids.visibleClassFile(it).map(Bytecode::read))
            .orElse(null);
    if (type == null) {
      return false;
    }
    boolean declares =
        type.methods.stream().anyMatch(it -> it.name.equals(name) && it.desc.equals(descriptor))
            || type.fields.stream()
                .anyMatch(it -> it.name.equals(name) && it.desc.equals(descriptor));
    if (declares || name.equals("<init>") || type.superName.equals("java/lang/Object")) {
      return declares;
    }
    // The JDK's class files may be too new to read, so what it would give is taken on trust.
    return type.superName.startsWith("java/")
        || isOfRapidsOrCudf(type.superName) && has(type.superName, name, descriptor);
  }

  private static boolean isOfRapidsOrCudf(String owner) {
    return owner.startsWith(Rapids.FOLDER) || owner.startsWith("ai/rapids/");
  }
}
