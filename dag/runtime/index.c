#include "dag/runtime/index.h"

#include "dag/footprint.h"

static uintptr_t get_start_address(struct block A)
{
    return (uintptr_t)get_element_address(A, 0, 0);
}

static struct bounding_box get_bounding_box(struct block A)
{
    const uintptr_t size = (uintptr_t)get_element_size(A.type), stride = (uintptr_t)A.ld * size;
    const uintptr_t top = get_start_address(A) % stride, bottom = top + (uintptr_t)A.rows * size;
    return (struct bounding_box){get_start_address(A),
                                 (uintptr_t)get_element_address(A, A.rows, A.cols - 1),
                                 A.cols > 1 && bottom <= stride ? stride : 0, top, bottom};
}

static bool boxes_overlap(struct bounding_box a, struct bounding_box b)
{
    return a.first < b.end && b.first < a.end &&
           (!a.stride || a.stride != b.stride || (a.top < b.bottom && b.top < a.bottom));
}

static void extend_interval(uintptr_t *low, uintptr_t *high, uintptr_t other_low,
                            uintptr_t other_high)
{
    *low = other_low < *low ? other_low : *low;
    *high = other_high > *high ? other_high : *high;
}

static struct index_entry *update_bounding_box(struct index_entry *entry)
{
    entry->box = get_bounding_box(entry->block);
    for (int side = 0; side < 2; side++) {
        if (!entry->children[side])
            continue;
        const struct bounding_box other = entry->children[side]->box;
        extend_interval(&entry->box.first, &entry->box.end, other.first, other.end);
        extend_interval(&entry->box.top, &entry->box.bottom, other.top, other.bottom);
        entry->box.stride = entry->box.stride == other.stride ? other.stride : 0;
    }
    return entry;
}

static bool is_ordered_after(const struct index_entry *x, const struct index_entry *y)
{
    const uintptr_t a = get_start_address(x->block), b = get_start_address(y->block);
    return a != b ? a > b : (uintptr_t)x > (uintptr_t)y;
}

/* A hash of the entry's address serves as the random priority that balances the treap. */
static uint64_t get_treap_priority(const struct index_entry *entry)
{
    const uint64_t product = (uintptr_t)entry * UINT64_C(0x9e3779b97f4a7c15);
    return (product ^ product >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

void index_insert(struct index_entry **index, struct index_entry *entry)
{
    struct index_entry *root = *index;
    if (!root) {
        entry->children[0] = entry->children[1] = NULL;
        *index = update_bounding_box(entry);
        return;
    }
    const int side = is_ordered_after(entry, root);
    index_insert(&root->children[side], entry);
    struct index_entry *child = root->children[side];
    if (get_treap_priority(child) > get_treap_priority(root)) {
        root->children[side] = child->children[!side];
        child->children[!side] = update_bounding_box(root);
        root = child;
    }
    *index = update_bounding_box(root);
}

static struct index_entry *join_subtrees(struct index_entry *left, struct index_entry *right)
{
    if (!left || !right)
        return left ? left : right;
    if (get_treap_priority(left) > get_treap_priority(right)) {
        left->children[1] = join_subtrees(left->children[1], right);
        return update_bounding_box(left);
    }
    right->children[0] = join_subtrees(left, right->children[0]);
    return update_bounding_box(right);
}

void index_remove(struct index_entry **index, const struct index_entry *entry)
{
    struct index_entry *root = *index;
    if (root == entry) {
        *index = join_subtrees(root->children[0], root->children[1]);
    } else if (root) {
        index_remove(&root->children[is_ordered_after(entry, root)], entry);
        update_bounding_box(root);
    }
}

void *index_find_overlap(struct index_entry *index, struct block block, const void *previous)
{
    if (!index || block.rows <= 0 || block.cols <= 0 ||
        !boxes_overlap(index->box, get_bounding_box(block)))
        return NULL;
    if (!previous || is_ordered_after(index, previous)) {
        void *found = index_find_overlap(index->children[0], block, previous);
        if (found || footprints_overlap(index->block, block))
            return found ? found : index;
    }
    return index_find_overlap(index->children[1], block, previous);
}
